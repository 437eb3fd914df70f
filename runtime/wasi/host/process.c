#include "runtime/wasi/host/process.h"

#include <sched.h>
#include <sys/random.h>
#include <sys/resource.h>

HostError host_random_bytes(const HostClient *client, uint8_t *bytes, size_t size) {
    for (size_t filled = 0; filled < size;) {
        ptrdiff_t step = HOST_BLOCKING(client, getrandom(bytes + filled, size - filled, 0));
        HOST_TRY(host_check(step));
        filled += step;
    }
    return HOST_SUCCESS;
}

HostError host_yield(void) {
    return host_check(sched_yield());
}

bool host_has_file_size_limit(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_FSIZE, &limit);
    return limit.rlim_cur != RLIM_INFINITY;
}
