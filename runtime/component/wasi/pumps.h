// Joins a Stream to a stream<u8> of WASI 0.3, and tells how it ended in a future<result<_, E>>.
//
// A source is read only while the guest reads, and for no more than it asks. A sink takes the next
// bytes only when it has passed on the last. Either way stream_end is called before the future is
// set. The future is `ok` at the end of the bytes, and also if the guest drops its end early.
#pragma once

#include "runtime/component/wasi/streams.h"

// Gives the E for an error. Its parts, if it has any, are constants.
typedef wm_val (*ErrorCodeMaker)(const StreamError *error);

// Each takes over one holder of the Stream, which may be null if memory was short, and ends the
// call. This gives it a tuple of the stream and the future.
wm_error *pump_return_input(wm_call *call, Stream *source, ErrorCodeMaker make_code);
// This takes over the guest's stream too, and gives it the future.
wm_error *pump_return_output(wm_call *call, Stream *sink, wm_reader *bytes,
                             ErrorCodeMaker make_code);
