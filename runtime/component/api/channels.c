// The host's ends of streams and futures.
#include "runtime/component/execute/channels.h"

#include "runtime/component/execute/lifetime.h"
#include "runtime/component/execute/values.h"

static wm_error *new_ends(wm_store *store, bool is_future, wm_reader **reader, wm_writer **writer) {
    ComponentState *state = NULL;
    wm_error *error = state_for_store(store, &state);
    if (error != NULL) {
        return error;
    }
    Channel *channel = channel_new(state, is_future);
    if (channel == NULL) {
        return component_memory_failure();
    }
    channel->has_met_host = true;
    *reader = &channel->reader;
    *writer = &channel->writer;
    return NULL;
}

wm_error *wm_stream_new(wm_store *store, wm_reader **reader, wm_writer **writer) {
    return new_ends(store, false, reader, writer);
}

wm_error *wm_future_new(wm_store *store, wm_reader **reader, wm_writer **writer) {
    return new_ends(store, true, reader, writer);
}

void wm_reader_drop(wm_reader *reader) {
    if (reader != NULL) {
        host_end_drop(&reader->end);
    }
}

void wm_writer_drop(wm_writer *writer) {
    if (writer != NULL) {
        host_end_drop(&writer->end);
    }
}

void wm_reader_listen(wm_reader *reader, wm_reader_callback callback, void *data) {
    reader->callback = callback;
    reader->end.data = data;
    channel_post(reader->end.channel);
}

void wm_writer_listen(wm_writer *writer, wm_writer_callback callback, void *data) {
    writer->callback = callback;
    writer->end.data = data;
    channel_post(writer->end.channel);
}

static void ask_to_copy(ChannelEnd *end, size_t length) {
    end->state = END_COPIES;
    end->length = length;
    end->progress = 0;
    channel_post(end->channel);
}

void wm_reader_read(wm_reader *reader, size_t most) {
    if (reader->end.state != END_IS_DONE) {
        ask_to_copy(&reader->end, MAX(most, 1));
    }
}

void wm_writer_write(wm_writer *writer, wm_val items) {
    Channel *channel = writer->end.channel;
    if (channel->is_future || writer->end.state == END_COPIES ||
        (items.kind != WM_VAL_LIST && items.kind != WM_VAL_NUMBERS)) {
        state_fail(channel->state,
                   failure_new(WM_ERROR_ARGUMENT, "a stream takes one list at a time"));
    } else if (writer->end.knows_of_drop) {
        value_drop(channel->state, NULL, &items, 0);
    } else {
        writer->items = items;
        ask_to_copy(&writer->end, items.list.count);
    }
}

wm_error *wm_future_set(wm_writer *writer, wm_val value) {
    Channel *channel = writer->end.channel;
    ComponentState *state = channel->state;
    bool is_wanted =
        channel->is_future && !channel->reader.end.is_dropped && !state->now.has_failed;
    if (is_wanted && value_keep(state, &value, &writer->items)) {
        value_reserve(state, NULL, &writer->items, NULL);
        writer->callback = NULL;
        ask_to_copy(&writer->end, 1);
        return NULL;
    }
    wm_error *error = is_wanted ? state_failure_copy(state) : NULL;
    if (!channel->is_future) {
        error = failure_new(WM_ERROR_ARGUMENT, "the writer is that of a stream");
    }
    host_end_drop(&writer->end);
    value_drop(state, NULL, &value, 0);
    return error;
}
