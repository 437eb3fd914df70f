// Streams and futures. A *channel* is either: two ends, and no buffer between them.
//
// An end that wants to copy lends its own buffer, and waits there until the other comes. A future
// is a stream whose one item must be written. Each end is in a part's table, or else the host's.
#pragma once

#include "runtime/component/execute/waitables.h"

typedef enum EndState {
    END_IS_IDLE,
    END_COPIES,
    END_IS_DONE,
} EndState;

// The values are the ABI's.
typedef enum CopyResult {
    COPY_COMPLETED,
    COPY_DROPPED,
    COPY_CANCELLED,
} CopyResult;

typedef struct Channel Channel;

typedef struct ChannelEnd {
    Waitable waitable; // first, since a handle points to both
    Channel *channel;
    Part *part; // null if it is the host's
    EndState state;
    bool is_dropped;
    // The items of its buffer, and those of them that have been copied.
    size_t length;
    size_t progress;

    // Of a part
    const ComponentType *type;
    const Binding *builtin; // that has lent the buffer
    uint64_t address;
    CopyResult result;

    // Of the host
    bool knows_of_drop;
    void *data;
} ChannelEnd;

struct wm_reader {
    ChannelEnd end;
    wm_reader_callback callback;
    ByteTaker *taker; // for this read; or null
    uint32_t claim;   // as of a handle
};

struct wm_writer {
    ChannelEnd end;
    wm_writer_callback callback;
    wm_val items; // of a future, a copy from value_keep
};

struct Channel {
    Link link;
    Job job;
    ComponentState *state;
    wm_reader reader;
    wm_writer writer;
    ChannelEnd *pending; // of a part, whose buffer the other end may use
    bool is_future;
    bool has_met_host; // so the types of its ends need not agree
    bool is_in_use;    // by a function that has called the host, and will free it if need be
};

static inline bool is_reader(const ChannelEnd *end) {
    return end == &end->channel->reader.end;
}

static inline ChannelEnd *other_end(const ChannelEnd *end) {
    return is_reader(end) ? &end->channel->writer.end : &end->channel->reader.end;
}

static inline size_t end_room(const ChannelEnd *end) {
    return end->length - end->progress;
}

// ---- The ends of parts (channels.c) -------------------------------------------------------------

// Both its ends are the host's. Null if memory is short, which does not fail the store.
Channel *channel_new(ComponentState *state, bool is_future);
// Frees it if both ends are dropped.
void channel_release(Channel *channel);
void end_drop(ChannelEnd *end);
// Ends the copy of a part's end.
void end_complete(ChannelEnd *end, CopyResult result);
// The payload of its event.
uint32_t end_report(ChannelEnd *end);

// How many items to copy now, of the `count` that both ends would allow.
size_t end_batch(const ChannelEnd *writer, size_t count);
struct Lifter;
bool end_lift(struct Lifter *lifter, const ChannelEnd *writer, size_t count, wm_val *items);
bool end_lower(const ChannelEnd *reader, const wm_val *items, bool is_from_host);

bool reader_lift(const Binding *from, const ComponentType *type, uint32_t number, bool is_for_host,
                 wm_val *value);
// Gives its handle, or 0.
uint32_t reader_lower(const Binding *to, const ComponentType *type, wm_reader *reader);

// ---- The ends of the host (host_channels.c) -----------------------------------------------------

bool reader_suits(const wm_reader *reader, const ComponentState *state, const ComponentType *type);
// Does what the host's ends have asked for and can be done, and calls their callbacks.
void channel_serve_host(Channel *channel);
// Has the scheduler do that.
void channel_post(Channel *channel);
void host_end_drop(ChannelEnd *end);
// In a store that has failed: tells the host that nothing more will come.
void channel_abandon(Channel *channel);
