// The ends of streams and futures that the host has.
//
// What the host asks for is only noted. It is done by the scheduler, or at once when a guest comes
// to the other end. So no callback runs inside the function that asks for it.
#include "runtime/component/execute/channels.h"
#include "runtime/component/execute/values.h"

enum {
    // A source that is told of a reader writes at once, which takes two. Any more wait their turn.
    MOST_EXCHANGES = 4
};

bool reader_suits(const wm_reader *reader, const ComponentState *state, const ComponentType *type) {
    return reader != NULL && reader->end.channel->state == state && reader->end.part == NULL &&
           !reader->end.is_dropped && reader->end.state != END_IS_DONE &&
           reader->end.channel->is_future == (type->kind == KIND_FUTURE);
}

static bool wants_to_copy(const ChannelEnd *end) {
    return end->part != NULL ? end->channel->pending == end
                             : end->state == END_COPIES && !end->is_dropped;
}

// The host has let go of the writer of a future, which lasts only until its value is taken.
static void finish_write(wm_writer *writer) {
    ChannelEnd *end = &writer->end;
    if (end->part != NULL) {
        end_complete(end, COPY_COMPLETED);
    } else if (end->channel->is_future) {
        end->is_dropped = true;
    } else if (end_room(end) == 0 && wants_to_copy(end)) {
        end->state = END_IS_IDLE;
        if (writer->callback != NULL) {
            writer->callback(end->data, true);
        }
    }
}

static void deliver(wm_reader *reader, const wm_val *items, size_t count) {
    ChannelEnd *end = &reader->end;
    if (end->part != NULL) {
        if (end_lower(end, items, true)) {
            end->progress += count;
            end_complete(end, COPY_COMPLETED);
        }
        return;
    }
    end->state = end->channel->is_future ? END_IS_DONE : END_IS_IDLE;
    if (reader->callback != NULL) {
        reader->callback(end->data, items);
    } else {
        value_drop(end->channel->state, NULL, items, 0);
    }
}

static void take_from_guest(Channel *channel, size_t most) {
    ChannelEnd *writer = &channel->writer.end;
    size_t count = end_batch(writer, most);
    Lifter lifter;
    wm_val items;
    lifter_begin(&lifter, writer->builtin, NULL, TO_HOST);
    if (end_lift(&lifter, writer, count, &items)) {
        writer->progress += count;
        finish_write(&channel->writer);
        deliver(&channel->reader, &items, count);
    }
    lifter_end(&lifter);
}

static void take_from_host(Channel *channel, size_t count) {
    wm_writer *writer = &channel->writer;
    wm_val items = channel->is_future ? writer->items
                                      : list_slice(&writer->items, writer->end.progress, count);
    writer->end.progress += count;
    deliver(&channel->reader, &items, count);
    finish_write(writer);
}

// The rest of a part's buffer, which was checked when it was lent. Null unless it is of bytes.
static uint8_t *lent_bytes(const ChannelEnd *end) {
    const ComponentType *element = end->type->element;
    if (element == NULL || element->kind != KIND_U8 || end_room(end) == 0) {
        return NULL;
    }
    return guest_range(end->builtin, end->address + end->progress, end_room(end), 1, "buffer");
}

static void offer_to_taker(Channel *channel) {
    wm_writer *writer = &channel->writer;
    const uint8_t *bytes = NULL;
    if (writer->end.part != NULL) {
        bytes = lent_bytes(&writer->end);
    } else if (writer->items.kind == WM_VAL_NUMBERS && writer->items.index == WM_VAL_U8) {
        bytes = (const uint8_t *)writer->items.numbers.data + writer->end.progress;
    }
    if (bytes == NULL) {
        state_trap(channel->state, "a stream<u8> has items of another type");
        return;
    }
    wm_reader *reader = &channel->reader;
    ByteTaker *taker = reader->taker;
    reader->taker = NULL;
    reader->end.state = END_IS_IDLE;
    size_t size = taker(reader->end.data, bytes, end_room(&writer->end));
    if (size == 0) {
        return;
    }
    writer->end.progress += size;
    // The rest stays lent until the guest hears of this, which one that has returned never does.
    bool stays_lent = channel->pending == &writer->end && end_room(&writer->end) > 0;
    finish_write(writer);
    if (stays_lent) {
        channel->pending = &writer->end;
    }
}

Demand writer_demand(const wm_writer *writer) {
    const ChannelEnd *reader = other_end(&writer->end);
    if (!wants_to_copy(reader)) {
        return (Demand){0};
    }
    return (Demand){true, end_room(reader), reader->part != NULL ? lent_bytes(reader) : NULL};
}

void writer_commit(wm_writer *writer, size_t size) {
    ChannelEnd *reader = other_end(&writer->end);
    reader->progress += size;
    end_complete(reader, COPY_COMPLETED);
}

void reader_take(wm_reader *reader, ByteTaker *taker) {
    reader->taker = taker;
    wm_reader_read(reader, SIZE_MAX);
}

static bool can_exchange(const Channel *channel) {
    return !channel->state->now.has_failed && wants_to_copy(&channel->reader.end) &&
           wants_to_copy(&channel->writer.end);
}

// An end with an empty buffer has only asked whether the other is there.
static void exchange(Channel *channel) {
    ChannelEnd *reader = &channel->reader.end;
    ChannelEnd *writer = &channel->writer.end;
    size_t count = MIN(end_room(reader), end_room(writer));
    if (end_room(writer) == 0) {
        finish_write(&channel->writer);
    } else if (count == 0) {
        end_complete(reader, COPY_COMPLETED);
    } else if (channel->reader.taker != NULL) {
        offer_to_taker(channel);
    } else if (writer->part != NULL) {
        take_from_guest(channel, count);
    } else {
        take_from_host(channel, count);
    }
}

static bool has_news_of_drop(const ChannelEnd *end) {
    return end->part == NULL && !end->is_dropped && !end->knows_of_drop &&
           (other_end(end)->is_dropped || end->channel->state->now.has_failed);
}

static void drop_untaken_items(wm_writer *writer) {
    ChannelEnd *end = &writer->end;
    Channel *channel = end->channel;
    if (end->state == END_COPIES) {
        wm_val rest = channel->is_future ? writer->items
                                         : list_slice(&writer->items, end->progress, end_room(end));
        end->state = END_IS_IDLE;
        end->is_dropped |= channel->is_future;
        value_drop(channel->state, NULL, &rest, 0);
    }
}

static void tell_writer(wm_writer *writer) {
    ChannelEnd *end = &writer->end;
    drop_untaken_items(writer);
    if (writer->callback != NULL && !end->is_dropped) {
        end->knows_of_drop = true;
        writer->callback(end->data, false);
    }
}

void channel_serve_host(Channel *channel) {
    if (channel->is_in_use) {
        channel_post(channel);
        return;
    }
    channel->is_in_use = true;
    for (unsigned count = 0; count < MOST_EXCHANGES && can_exchange(channel); count++) {
        exchange(channel);
    }
    if (has_news_of_drop(&channel->writer.end)) {
        tell_writer(&channel->writer);
    }
    wm_reader *reader = &channel->reader;
    if (has_news_of_drop(&reader->end) && reader->callback != NULL) {
        reader->end.knows_of_drop = true;
        reader->callback(reader->end.data, NULL);
    }
    channel->is_in_use = false;
    if (can_exchange(channel)) {
        channel_post(channel);
    }
    channel_release(channel);
}

static void serve_as_job(Job *job) {
    channel_serve_host(CONTAINER_OF(job, Channel, job));
}

void channel_post(Channel *channel) {
    if (!can_exchange(channel) && !has_news_of_drop(&channel->reader.end) &&
        !has_news_of_drop(&channel->writer.end)) {
        return;
    }
    Activity *now = &channel->state->now;
    bool needs_guest = channel->reader.end.part != NULL || channel->writer.end.part != NULL;
    channel->job.run = serve_as_job;
    list_append(needs_guest ? &now->jobs : &now->host_jobs, &channel->job.link);
}

void host_end_drop(ChannelEnd *end) {
    if (end->part != NULL || end->is_dropped) {
        return;
    }
    // A destructor may drop the other end.
    Channel *channel = end->channel;
    bool was_in_use = channel->is_in_use;
    channel->is_in_use = true;
    end_drop(end);
    if (!is_reader(end)) {
        drop_untaken_items(&channel->writer);
    }
    channel->is_in_use = was_in_use;
    channel_release(channel);
}

// The threads and sets of the store are gone, so the ends of its parts must not be signalled.
void channel_abandon(Channel *channel) {
    channel->pending = NULL;
    channel->is_in_use = false;
    channel->reader.end.is_dropped |= channel->reader.end.part != NULL;
    channel->writer.end.is_dropped |= channel->writer.end.part != NULL;
    channel_serve_host(channel);
}
