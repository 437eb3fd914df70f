// A request from the host's server to a guest, and its response.
#pragma once

#include "runtime/component/http/message.h"

// These are the functions of wasmunch_component.h. The handler has the shape of one.
wm_error *exchange_start(wm_component_func *handler, const wm_http_request *request,
                         const wm_http_callbacks *callbacks, void *data,
                         wm_http_exchange **exchange);
void exchange_write(wm_http_exchange *exchange, wm_bytes bytes);
void exchange_end_request(wm_http_exchange *exchange, wm_http_fields trailers);
void exchange_break_request(wm_http_exchange *exchange);
void exchange_read(wm_http_exchange *exchange, size_t most);
void exchange_abandon(wm_http_exchange *exchange);

// Gives the guest's answer: a response, which it takes over, or an error, or neither. Only the
// first answer counts.
void exchange_answer(wm_http_exchange *exchange, Message *response, const HttpError *error);
