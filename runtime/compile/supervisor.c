// Compares what a compilation holds, and how long it has run, with the host's limits.
#include "runtime/compile/supervisor.h"

#include "runtime/platform/sync.h"

static void check(ArenaWatcher *watcher, size_t extra, Error *error) {
    const Supervisor *supervisor = CONTAINER_OF(watcher, Supervisor, watcher);
    CompileLimits limits = supervisor->limits;
    if ((supervisor->cancel != NULL && *supervisor->cancel) ||
        (supervisor->interruptions != NULL && *supervisor->interruptions != 0)) {
        error_raise(error, ERROR_CANCELLED, "compilation was cancelled");
    }
    if (limits.bytes != 0 && watcher->held + extra > limits.bytes) {
        error_raise(error, ERROR_LIMIT, "compiling needs more memory than its limit of %zu bytes",
                    limits.bytes);
    }
    if (limits.nanoseconds != 0 && monotonic_time() - supervisor->start > limits.nanoseconds) {
        error_raise(error, ERROR_LIMIT, "compiling takes more time than its limit of %g s",
                    (double)limits.nanoseconds / 1e9);
    }
}

void supervisor_init(Supervisor *supervisor, CompileLimits limits, const atomic_bool *cancel) {
    *supervisor = (Supervisor){.watcher.check = check, .limits = limits, .cancel = cancel};
    supervisor->start = limits.nanoseconds != 0 ? monotonic_time() : 0;
}

void supervisor_charge(Supervisor *supervisor, size_t bytes, Error *error) {
    check(&supervisor->watcher, bytes, error);
    supervisor->watcher.held += bytes;
}
