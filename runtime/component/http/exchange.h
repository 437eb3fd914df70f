// A request from the host's server to a guest. wasmunch_component.h has its other functions.
#pragma once

#include "runtime/component/http/message.h"

// Gives the guest's answer: a response, which it takes over, or else an error. Only the first
// answer counts.
void exchange_answer(wm_http_exchange *exchange, Message *response, const HttpError *error);
