// Stands alone, because it is compiled again whenever any source changes.
#include "runtime/component/plan/same_build.h"

#include "runtime/instance/failure.h"
#include "source_digest.h"

wm_error *check_core(void) {
    return failure_unless_built_from(SOURCE_DIGEST);
}
