// What a build that has no libcurl does with a guest's request: it refuses it, and says why.
#include "runtime/component/http/destination.h"
#include "runtime/component/http/transfer.h"

#ifndef WASMUNCH_HAVE_CURL

HttpTransfer *transfer_start(Message *request, TransferCallback callback, void *data,
                             HttpError *error) {
    (void)callback;
    (void)data;
    Destination destination;
    *error = (HttpError){.code = destination_find(request, &destination)};
    if (error->code == HTTP_NO_ERROR) {
        *error = http_internal_error("outgoing HTTP needs libcurl, and this build is without it");
    }
    message_refuse(request, error);
    return NULL;
}

void transfer_cancel(HttpTransfer *transfer) {
    (void)transfer;
}

#endif
