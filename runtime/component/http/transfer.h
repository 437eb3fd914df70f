// A guest's request to the network, and its response.
//
// A transfer is the sink of its request's body, and the source of its response's. It lasts until
// that response has ended or is no longer wanted.
#pragma once

#include "runtime/component/http/message.h"

typedef struct HttpTransfer HttpTransfer;

// Runs once, from the scheduler. It takes over the response, which is null if there is an error.
// The transfer then needs no more care, and may not be used.
typedef void (*TransferCallback)(void *data, Message *response, const HttpError *error);

// Takes over the request. It gives null and the error for one that may not or cannot be sent.
HttpTransfer *transfer_start(Message *request, TransferCallback callback, void *data,
                             HttpError *error);
// Instead of the callback.
void transfer_cancel(HttpTransfer *transfer);
