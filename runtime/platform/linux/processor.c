// Asks the processor for each extension that an opcodes.def or a stub draws on.
//
// A virtual machine can hide any one of them, so none is inferred from another. Some would not even
// fault: without LZCNT, its encoding runs as BSR and gives another result.
#include "runtime/platform/processor.h"

#include <pthread.h>
#include <string.h>

#include "wasm/support/basics.h"

#ifdef __x86_64__
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

static char missing[128]; // holds all of the names

static void require(const char *name, bool is_present) {
    if (!is_present) {
        size_t length = strlen(missing);
        stpcpy(stpcpy(missing + length, length == 0 ? "" : ", "), name);
    }
}

#ifdef __x86_64__

enum {
    BASIC_LEAF = 1,
    STRUCTURED_LEAF = 7,
    XCR0_SSE_AND_AVX_STATE = 6,
};

static const unsigned extended_leaf = 0x80000001;

typedef struct Leaf {
    unsigned eax, ebx, ecx, edx;
} Leaf;

// All zeros if the processor has no such leaf.
static Leaf read_leaf(unsigned number) {
    Leaf leaf = {0};
    __get_cpuid_count(number, 0, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
    return leaf;
}

bool processor_is_amd(void) {
    return read_leaf(0).ebx == signature_AMD_ebx;
}

// Every VEX vector instruction faults unless the operating system saves these registers.
static bool system_saves_avx_state(void) {
    unsigned low = 0;
    unsigned high = 0;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return (low & XCR0_SSE_AND_AVX_STATE) == XCR0_SSE_AND_AVX_STATE;
}

// The SSE extensions are used in their VEX forms. The stubs do without FSGSBASE where it is absent.
static void find_missing(void) {
    unsigned basic = read_leaf(BASIC_LEAF).ecx;
    unsigned structured = read_leaf(STRUCTURED_LEAF).ebx;
    require("SSSE3", basic & bit_SSSE3);
    require("SSE4.1", basic & bit_SSE4_1);
    require("SSE4.2", basic & bit_SSE4_2);
    require("POPCNT", basic & bit_POPCNT);
    require("MOVBE", basic & bit_MOVBE);
    require("LZCNT", read_leaf(extended_leaf).ecx & bit_LZCNT);
    require("BMI1", structured & bit_BMI);
    require("BMI2", structured & bit_BMI2);
    require("AVX", basic & bit_AVX);
    require("AVX2", structured & bit_AVX2);
    require("FMA", basic & bit_FMA);
    require("the system's support for AVX", (basic & bit_OSXSAVE) && system_saves_avx_state());
}

#else

// Code keeps to ARMv8.0, so atomics need no LSE. It uses only these two optional parts.
static void find_missing(void) {
    unsigned long capabilities = getauxval(AT_HWCAP);
    require("FP", capabilities & HWCAP_FP);
    require("Advanced SIMD", capabilities & HWCAP_ASIMD);
}

#endif

// A hypervisor takes microseconds to answer CPUID, so it is asked once.
const char *processor_missing_extensions(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_missing);
    return missing[0] == '\0' ? NULL : missing;
}
