// The ends of streams and futures that parts have, and their built-ins.
#include "runtime/component/execute/channels.h"

#include "runtime/component/execute/builtins.h"
#include "runtime/component/execute/values.h"

enum {
    MAX_BUFFER_ITEMS = (1 << 28) - 1,
    // Of items that are not plain numbers. Fewer at a time keep the tree between the ends small.
    LARGEST_BATCH = 1 << 16,
};

Channel *channel_new(ComponentState *state, bool is_future) {
    Channel *channel = component_allocate(state->store, sizeof *channel, NULL);
    if (channel != NULL) {
        channel->state = state;
        channel->is_future = is_future;
        channel->reader.end.channel = channel;
        channel->reader.end.waitable.code = is_future ? EVENT_FUTURE_READ : EVENT_STREAM_READ;
        channel->writer.end.channel = channel;
        channel->writer.end.waitable.code = is_future ? EVENT_FUTURE_WRITE : EVENT_STREAM_WRITE;
        list_append(&state->now.channels, &channel->link);
    }
    return channel;
}

void channel_release(Channel *channel) {
    if (channel->is_in_use || !channel->reader.end.is_dropped || !channel->writer.end.is_dropped) {
        return;
    }
    wm_store *store = channel->state->store;
    list_remove(&channel->link);
    list_remove(&channel->job.link);
    if (channel->is_future) {
        component_free(store, value_block(&channel->writer.items));
    }
    component_free(store, channel);
}

void end_complete(ChannelEnd *end, CopyResult result) {
    if (end->channel->pending == end) {
        end->channel->pending = NULL;
    }
    end->result = result;
    waitable_signal(&end->waitable);
}

uint32_t end_report(ChannelEnd *end) {
    Channel *channel = end->channel;
    if (channel->pending == end) {
        channel->pending = NULL;
    }
    bool is_done =
        end->result == COPY_DROPPED || (channel->is_future && end->result == COPY_COMPLETED);
    end->state = is_done ? END_IS_DONE : END_IS_IDLE;
    return channel->is_future ? end->result : (uint32_t)end->progress << CODE_BITS | end->result;
}

// The reader of a future cannot be told that there is no value, which only the host can cause.
static bool can_learn_of_drop(const ChannelEnd *end) {
    return !end->channel->is_future || !is_reader(end);
}

void end_drop(ChannelEnd *end) {
    Channel *channel = end->channel;
    ChannelEnd *other = other_end(end);
    end->is_dropped = true;
    if (channel->pending == other && can_learn_of_drop(other)) {
        end_complete(other, COPY_DROPPED);
    } else if (other->part == NULL && !other->is_dropped) {
        channel_post(channel);
    }
    channel_release(channel);
}

// ---- Moving items -------------------------------------------------------------------------------

static uint64_t next_address(const ChannelEnd *end) {
    return end->address + (end->progress * layout_in(end->builtin, end->type->element).size);
}

size_t end_batch(const ChannelEnd *writer, size_t count) {
    const ComponentType *element = writer->type->element;
    if (element == NULL) {
        return count;
    }
    size_t most = MAX_LIST_BYTES / layout_in(writer->builtin, element).size;
    return MIN(count, kind_is_number(element->kind) ? most : MIN(most, LARGEST_BATCH));
}

bool end_lift(Lifter *lifter, const ChannelEnd *writer, size_t count, wm_val *items) {
    const ComponentType *element = writer->type->element;
    bool is_future = writer->channel->is_future;
    if (element == NULL) {
        *items = is_future ? (wm_val){WM_VAL_NONE, 0, {0}} : wm_val_list(NULL, count);
        return true;
    }
    return is_future ? lift_values(lifter, element, 0, &(wm_raw){.u64 = writer->address}, items)
                     : lift_items(lifter, element, next_address(writer), count, items);
}

bool end_lower(const ChannelEnd *reader, const wm_val *items, bool is_from_host) {
    ComponentState *state = reader->channel->state;
    const ComponentType *element = reader->type->element;
    bool is_future = reader->channel->is_future;
    if (element == NULL) {
        value_drop(state, NULL, items, 0);
        return true;
    }
    const ComponentType *type =
        is_future ? element : &(ComponentType){KIND_LIST, .element = element};
    if (is_from_host && !state_accept(state, value_check_type(reader->part, state, type, items,
                                                              "item of a stream or a future"))) {
        value_drop(state, NULL, items, 0);
        return false;
    }
    Lowerer lowerer = {.to = reader->builtin, .is_from_host = is_from_host};
    return is_future
               ? lower_values(&lowerer, element, 0, items, true, &(wm_raw){.u64 = reader->address})
               : lower_items(&lowerer, element, items, next_address(reader));
}

// Within one part there are only numbers, which call no realloc and may overlap.
static bool move_items(Channel *channel) {
    ChannelEnd *reader = &channel->reader.end;
    ChannelEnd *writer = &channel->writer.end;
    size_t count = end_batch(writer, MIN(end_room(reader), end_room(writer)));
    Lifter lifter;
    wm_val items;
    lifter_begin(&lifter, writer->builtin, NULL, channel->has_met_host ? TO_HOST : TO_GUEST);
    bool is_moved = end_lift(&lifter, writer, count, &items) &&
                    end_lower(reader, &items, channel->has_met_host);
    lifter_end(&lifter);
    reader->progress += count;
    writer->progress += count;
    return is_moved;
}

static bool has_only_numbers(const ChannelEnd *end) {
    return end->type->element == NULL || kind_is_number(end->type->element->kind);
}

// The end that waits keeps its buffer open for more, until it takes its event.
static bool meet(ChannelEnd *end, ChannelEnd *waiting) {
    Channel *channel = end->channel;
    if (waiting->part == end->part && !has_only_numbers(end)) {
        return state_trap(channel->state, "cannot read from and write to intra-component %s",
                          channel->is_future ? "future" : "stream");
    }
    if (end_room(waiting) == 0 && (is_reader(end) || end->length > 0 || waiting->length > 0)) {
        end_complete(waiting, COPY_COMPLETED);
        channel->pending = end;
        return true;
    }
    if (end->length > 0) {
        if (!move_items(channel)) {
            return false;
        }
        end_complete(waiting, COPY_COMPLETED);
        channel->pending = channel->is_future ? NULL : waiting;
    }
    end_complete(end, COPY_COMPLETED);
    return true;
}

// ---- Handles ------------------------------------------------------------------------------------

static const char *channel_noun(const ChannelEnd *end) {
    return end->channel->is_future ? "future" : "stream";
}

static ChannelEnd *find_end(const Binding *binding, const ComponentType *type, uint32_t number,
                            bool wants_reader) {
    ChannelEnd *end = handles_object(binding->state, &binding->part->handles, number, HANDLE_END);
    if (end != NULL && (is_reader(end) != wants_reader || end->type->identity != type->identity)) {
        state_trap(
            binding->state,
            "handle index %u used with the wrong type, expected the %s end of a %s but found "
            "another end",
            number, wants_reader ? "readable" : "writable", component_kind_name(type->kind));
        return NULL;
    }
    return end;
}

static uint32_t give_end(const Binding *to, const ComponentType *type, ChannelEnd *end) {
    uint32_t number =
        handles_add(to->state, &to->part->handles, (Handle){HANDLE_END, .object = end});
    if (number != 0) {
        end->waitable.number = number;
        end->part = to->part;
        end->type = type;
        end->state = END_IS_IDLE;
    }
    return number;
}

// `action` is such as "read from".
static bool check_idle(const ChannelEnd *end, const char *action) {
    ComponentState *state = end->channel->state;
    if (end->state != END_IS_DONE) {
        return end->state == END_IS_IDLE ||
               state_trap(state, "cannot have concurrent operations active on a future/stream");
    }
    const char *reason = is_reader(end) ? "being notified that the writable end dropped"
                                        : "being notified that the readable end dropped";
    if (end->channel->is_future) {
        reason = is_reader(end) ? "previous read succeeded"
                                : "previous write succeeded or readable end dropped";
    }
    return state_trap(state, "cannot %s %s after %s", action, channel_noun(end), reason);
}

bool reader_lift(const Binding *from, const ComponentType *type, uint32_t number, bool is_for_host,
                 wm_val *value) {
    ChannelEnd *end = find_end(from, type, number, true);
    if (end == NULL || !check_idle(end, "lift")) {
        return false;
    }
    if (end->waitable.set != NULL) {
        return state_trap(from->state, "cannot lift %s while it's in a waitable set",
                          channel_noun(end));
    }
    handles_remove(&from->part->handles, number);
    end->part = NULL;
    end->knows_of_drop = false;
    end->channel->has_met_host |= is_for_host;
    list_remove(&end->channel->job.link);
    channel_post(end->channel);
    *value = wm_val_reader(&end->channel->reader);
    return true;
}

uint32_t reader_lower(const Binding *to, const ComponentType *type, wm_reader *reader) {
    if (reader->end.part != NULL) {
        state_trap(to->state, "the host has given away a reader twice");
        return 0;
    }
    reader->callback = NULL;
    reader->taker = NULL;
    uint32_t number = give_end(to, type, &reader->end);
    list_remove(&reader->end.channel->job.link);
    channel_post(reader->end.channel);
    return number;
}

// ---- Built-ins ----------------------------------------------------------------------------------

Progress builtin_channel_new(const Binding *builtin, wm_raw *slots) {
    Channel *channel = channel_new(builtin->state, builtin->type->kind == KIND_FUTURE);
    if (channel == NULL) {
        return answer_if(state_fail(builtin->state, component_memory_failure()));
    }
    uint64_t reader = give_end(builtin, builtin->type, &channel->reader.end);
    uint64_t writer = give_end(builtin, builtin->type, &channel->writer.end);
    slots[0].u64 = writer << 32 | reader;
    return answer_if(reader != 0 && writer != 0);
}

static ChannelEnd *find_operand(const Binding *builtin, const wm_raw *slots) {
    CanonKind kind = builtin->canon->kind;
    bool wants_reader = kind == CANON_STREAM_READ || kind == CANON_STREAM_CANCEL_READ ||
                        kind == CANON_STREAM_DROP_READABLE || kind == CANON_FUTURE_READ ||
                        kind == CANON_FUTURE_CANCEL_READ || kind == CANON_FUTURE_DROP_READABLE;
    return find_end(builtin, builtin->type, slots[0].u32, wants_reader);
}

static bool lend_buffer(const Binding *builtin, ChannelEnd *end, const wm_raw *slots) {
    const ComponentType *element = builtin->type->element;
    uint64_t length = end->channel->is_future ? 1 : slots[2].u64;
    if (length > MAX_BUFFER_ITEMS) {
        return state_trap(builtin->state, "a buffer may have at most %d items", MAX_BUFFER_ITEMS);
    }
    end->builtin = builtin;
    end->address = slots[1].u64;
    end->length = length;
    end->progress = 0;
    end->state = END_COPIES;
    if (element == NULL || length == 0) {
        return true;
    }
    ValueLayout layout = layout_in(builtin, element);
    return guest_range(builtin, end->address, length * layout.size, layout.alignment,
                       "buffer out of bounds of memory") != NULL;
}

Progress builtin_channel_copy(const Binding *builtin, wm_raw *slots) {
    ChannelEnd *end = find_operand(builtin, slots);
    if (end == NULL || !check_idle(end, is_reader(end) ? "read from" : "write to") ||
        !waitable_check_alone(builtin, &end->waitable) || !lend_buffer(builtin, end, slots)) {
        return PROGRESS_FAILS;
    }
    Channel *channel = end->channel;
    ChannelEnd *other = other_end(end);
    if (other->is_dropped && can_learn_of_drop(end)) {
        end_complete(end, COPY_DROPPED);
    } else if (channel->pending == other) {
        meet(end, other);
    } else {
        channel->pending = end;
        if (other->part == NULL) {
            channel_serve_host(channel);
        }
    }
    return waitable_finish(builtin, &end->waitable, slots);
}

Progress builtin_channel_cancel(const Binding *builtin, wm_raw *slots) {
    ChannelEnd *end = find_operand(builtin, slots);
    if (end == NULL || !waitable_check_alone(builtin, &end->waitable)) {
        return PROGRESS_FAILS;
    }
    if (end->state != END_COPIES || end->waitable.waiter != NULL) {
        return answer_if(state_trap(builtin->state, "the %s has no async %s to cancel",
                                    channel_noun(end), is_reader(end) ? "read" : "write"));
    }
    if (!end->waitable.has_event || (end->result == COPY_COMPLETED && !end->channel->is_future)) {
        end_complete(end, COPY_CANCELLED);
    }
    slots[0].u64 = waitable_take_event(&end->waitable);
    return PROGRESS_ANSWERS;
}

Progress builtin_channel_drop(const Binding *builtin, wm_raw *slots) {
    ChannelEnd *end = find_operand(builtin, slots);
    if (end == NULL) {
        return PROGRESS_FAILS;
    }
    if (end->state == END_COPIES) {
        return answer_if(state_trap(builtin->state, "cannot %s busy %s",
                                    is_reader(end) ? "remove" : "drop", channel_noun(end)));
    }
    if (end->channel->is_future && !is_reader(end) && end->state != END_IS_DONE) {
        return answer_if(state_trap(builtin->state,
                                    "cannot drop future write end without first writing a value"));
    }
    handles_remove(&builtin->part->handles, slots[0].u32);
    waitable_join(&end->waitable, NULL);
    // The host lets go before the guest goes on, which may bind the port of a listener again.
    ChannelEnd *other = other_end(end);
    bool has_host_end = other->part == NULL && !other->is_dropped;
    end_drop(end);
    if (has_host_end) {
        channel_serve_host(other->channel);
    }
    return answer_if(!builtin->state->now.has_failed);
}
