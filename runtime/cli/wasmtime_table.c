// Every key of Wasmtime's option groups, and what it does here. Keys that Wasmtime has dropped
// stay, since scripts outlive releases.

#include "runtime/cli/wasmtime.h"

// clang-format off
#define IGNORED(name, type) {name, KEY_##type, EFFECT_NONE, 0, NULL}
#define IGNORED_CHOICE(name, words) {name, KEY_CHOICE, EFFECT_NONE, 0, words}
#define MISSING(name, type) {name, KEY_##type, EFFECT_MISSING, 0, NULL}
#define ALWAYS_ON(name) {name, KEY_SWITCH, EFFECT_ALWAYS_ON, 0, NULL}
#define FEATURE(name) {name, KEY_SWITCH, EFFECT_FEATURE, 0, NULL}
#define FIELD(name, type, effect, field, help) \
    {name, KEY_##type, EFFECT_##effect, offsetof(CliOptions, field), help}

static const WasmtimeKey wasm_keys[] = {
    {"all-proposals", KEY_SWITCH, EFFECT_ALL_FEATURES, 0, "every proposal in this list"},
    FEATURE("bulk-memory"),
    FEATURE("custom-page-sizes"),
    FEATURE("exceptions"),
    FEATURE("extended-const"),
    FEATURE("function-references"),
    FEATURE("gc"),
    FEATURE("legacy-exceptions"),
    FEATURE("memory64"),
    FEATURE("multi-memory"),
    FEATURE("multi-value"),
    FEATURE("reference-types"),
    FEATURE("relaxed-simd"),
    FEATURE("shared-everything-threads"),
    FEATURE("simd"),
    FEATURE("stack-switching"),
    FEATURE("tail-call"),
    FEATURE("threads"),
    FEATURE("wide-arithmetic"),
    FEATURE("component-model"),
    FEATURE("component-model-async"),
    FEATURE("component-model-async-stackful"),
    FEATURE("component-model-error-context"),
    FEATURE("component-model-fixed-length-lists"),
    FEATURE("component-model-implements"),
    FEATURE("component-model-map"),
    FEATURE("component-model-memory64"),
    FEATURE("component-model-more-async-builtins"),
    FEATURE("component-model-threading"),
    {"component-model-async-builtins", KEY_SWITCH, EFFECT_FEATURE, 0,
     "component-model-more-async-builtins"},
    {"concurrency-support", KEY_SWITCH, EFFECT_FEATURE, 0, "component-model-async"},
    {"gc-support", KEY_SWITCH, EFFECT_FEATURE, 0, "gc"},
    ALWAYS_ON("shared-memory"),

    FIELD("fuel", NUMBER, AMOUNT, fuel, "--fuel"),
    FIELD("timeout", DURATION, AMOUNT, timeout_nanoseconds, "--timeout"),
    FIELD("max-wasm-stack", NUMBER, AMOUNT, max_stack, "--max-stack"),
    FIELD("max-memory-size", NUMBER, AMOUNT, max_memory_size, "limit the bytes of each memory"),
    FIELD("max-table-elements", NUMBER, AMOUNT, max_table_elements, "limit each table"),
    FIELD("nan-canonicalization", SWITCH, SET_IF_ON, deterministic, "--deterministic"),
    FIELD("relaxed-simd-deterministic", SWITCH, SET_IF_ON, deterministic, "--deterministic"),
    FIELD("unknown-imports-trap", SWITCH, SET_IF_ON, trap_unknown_imports,
          "--trap-unknown-imports"),
    FIELD("unknown-imports-default", SWITCH, SET_IF_ON, zero_unknown_imports,
          "link missing functions to stubs that give zeros"),

    MISSING("component-model-gc", SWITCH),
    MISSING("max-instances", NUMBER),
    MISSING("max-memories", NUMBER),
    MISSING("max-tables", NUMBER),
    MISSING("trap-on-grow-failure", SWITCH),
    MISSING("wmemcheck", SWITCH),

    IGNORED("async-stack-size", NUMBER),
    IGNORED("async-stack-zeroing", SWITCH),
    IGNORED("branch-hinting", SWITCH),
    IGNORED("epoch-interruption", SWITCH),
    IGNORED("unknown-exports-allow", SWITCH),
    {0},
};

static const WasmtimeKey wasi_keys[] = {
    FIELD("cli", SWITCH, SET_IF_OFF, no_wasi, "with n, offer no WASI"),
    FIELD("common", SWITCH, SET_IF_OFF, no_wasi, "the same"),
    FIELD("inherit-env", SWITCH, SET_IF_ON, inherit_variables, "pass every variable"),
    FIELD("inherit-stdin", SWITCH, SET_IF_OFF, no_stream[0], "with n, the input is empty"),
    FIELD("inherit-stdout", SWITCH, SET_IF_OFF, no_stream[1], "with n, discard the output"),
    FIELD("inherit-stderr", SWITCH, SET_IF_OFF, no_stream[2], "with n, discard the errors"),
    FIELD("listenfd", SWITCH, SET_IF_ON, inherit_sockets, "hand over the sockets of $LISTEN_FDS"),
    {"tcplisten", KEY_TEXT, EFFECT_LISTEN, 0, "--listen, with a socket that does not block"},
    FIELD("inherit-network", SWITCH, SET_IF_ON, inherit_network, "allow every address"),
    FIELD("allow-ip-name-lookup", SWITCH, SET_IF_ON, allow_any_lookup, "look up every name"),
    FIELD("tcp", SWITCH, SET_IF_OFF, no_tcp, "with n, a component gets no TCP socket"),
    FIELD("udp", SWITCH, SET_IF_OFF, no_udp, "with n, no UDP socket"),
    FIELD("http", SWITCH, SET_IF_OFF, no_http, "with n, offer no wasi:http"),
    FIELD("p3", SWITCH, SET_IF_OFF, no_wasi_p3, "with n, offer no WASI 0.3"),
    FIELD("cwd", TEXT, TEXT, working_folder, "a component's initial working folder"),
    FIELD("max-resources", NUMBER, AMOUNT, max_handles, "limit each table of handles"),
    FIELD("hostcall-fuel", NUMBER, AMOUNT, max_value_bytes,
          "limit the bytes that a component passes at once"),
    FIELD("max-random-size", NUMBER, AMOUNT, max_random_bytes,
          "limit the random bytes that it gets at once"),
    FIELD("max-http-fields-size", NUMBER, AMOUNT, max_http_fields_bytes,
          "limit the bytes of its headers"),
    ALWAYS_ON("preview0"),
    FIELD("threads", SWITCH, SET_IF_OFF, no_threads, "with n, leave out thread-spawn"),

    MISSING("config", SWITCH),
    MISSING("config-var", TEXT),
    MISSING("keyvalue", SWITCH),
    MISSING("keyvalue-in-memory-data", TEXT),
    MISSING("nn", SWITCH),
    MISSING("nn-graph", TEXT),
    MISSING("tls", SWITCH),

    // It chooses between two implementations of preview 1.
    IGNORED("preview2", SWITCH),
    // These add functions that are always there.
    IGNORED("cli-exit-with-code", SWITCH),
    IGNORED("network-error-code", SWITCH),
    // These size buffers that wasmunch does not have.
    IGNORED("http-outgoing-body-buffer-chunks", NUMBER),
    IGNORED("http-outgoing-body-chunk-size", NUMBER),
    {0},
};

static const WasmtimeKey codegen_keys[] = {
    FIELD("cache", SWITCH, SET_IF_OFF, no_cache, "with n, use no cache"),
    {"parallel-compilation", KEY_SWITCH, EFFECT_ONE_JOB_IF_OFF, 0, "with n, --jobs 1"},
    FIELD("cranelift-debug-verifier", SWITCH, SET_IF_ON, verify, "--verify"),
    FIELD("cranelift-enable-nan-canonicalization", SWITCH, SET_IF_ON, deterministic,
          "--deterministic"),

    IGNORED_CHOICE("collector", "drc|null|copying"),
    IGNORED_CHOICE("compiler", "cranelift|winch"),
    IGNORED_CHOICE("inlining", "y|n|gc|inter-module|intrinsics"),
    IGNORED("cache-config", TEXT),
    IGNORED("metadata-for-gc-heap-corruption", SWITCH),
    IGNORED("metadata-for-internal-asserts", SWITCH),
    IGNORED("native-unwind-info", SWITCH),
    IGNORED("pcc", SWITCH),
    IGNORED("cranelift-", PREFIX),
    {0},
};

static const WasmtimeKey optimize_keys[] = {
    FIELD("signals-based-traps", SWITCH, SET_IF_OFF, no_signals, "with n, --no-signals"),

    IGNORED_CHOICE("opt-level", "0|1|2|s"),
    IGNORED_CHOICE("pooling-memory-protection-keys", "y|n|auto"),
    IGNORED_CHOICE("pooling-pagemap-scan", "y|n|auto"),
    IGNORED_CHOICE("regalloc-algorithm", "backtracking|single-pass"),
    IGNORED("gc-heap-may-move", SWITCH),
    IGNORED("guard-before-linear-memory", SWITCH),
    IGNORED("memory-init-cow", SWITCH),
    IGNORED("memory-may-move", SWITCH),
    IGNORED("pooling-allocator", SWITCH),
    IGNORED("static-memory-forced", SWITCH),
    IGNORED("table-lazy-init", SWITCH),
    IGNORED("dynamic-memory-guard-size", NUMBER),
    IGNORED("dynamic-memory-reserved-for-growth", NUMBER),
    IGNORED("gc-heap-guard-size", NUMBER),
    IGNORED("gc-heap-initial-size", NUMBER),
    IGNORED("gc-heap-reservation", NUMBER),
    IGNORED("gc-heap-reservation-for-growth", NUMBER),
    IGNORED("gc-zeal-alloc-counter", NUMBER),
    IGNORED("memory-guaranteed-dense-image-size", NUMBER),
    IGNORED("memory-guard-size", NUMBER),
    IGNORED("memory-reservation", NUMBER),
    IGNORED("memory-reservation-for-growth", NUMBER),
    IGNORED("pooling-async-stack-keep-resident", NUMBER),
    IGNORED("pooling-decommit-batch-size", NUMBER),
    IGNORED("pooling-max-component-instance-size", NUMBER),
    IGNORED("pooling-max-core-instance-size", NUMBER),
    IGNORED("pooling-max-core-instances-per-component", NUMBER),
    IGNORED("pooling-max-memories-per-component", NUMBER),
    IGNORED("pooling-max-memories-per-module", NUMBER),
    IGNORED("pooling-max-memory-protection-keys", NUMBER),
    IGNORED("pooling-max-memory-size", NUMBER),
    IGNORED("pooling-max-tables-per-component", NUMBER),
    IGNORED("pooling-max-tables-per-module", NUMBER),
    IGNORED("pooling-max-unused-warm-slots", NUMBER),
    IGNORED("pooling-memory-keep-resident", NUMBER),
    IGNORED("pooling-table-elements", NUMBER),
    IGNORED("pooling-table-keep-resident", NUMBER),
    IGNORED("pooling-total-component-instances", NUMBER),
    IGNORED("pooling-total-core-instances", NUMBER),
    IGNORED("pooling-total-gc-heaps", NUMBER),
    IGNORED("pooling-total-memories", NUMBER),
    IGNORED("pooling-total-stacks", NUMBER),
    IGNORED("pooling-total-tables", NUMBER),
    IGNORED("static-memory-guard-size", NUMBER),
    IGNORED("static-memory-maximum-size", NUMBER),
    {0},
};

static const WasmtimeKey debug_keys[] = {
    FIELD("debug-info", SWITCH, SET_IF_ON, debug_info, "--debug-info"),

    MISSING("arg", TEXT),
    MISSING("coredump", TEXT),
    MISSING("debugger", TEXT),
    MISSING("guest-debug", SWITCH),

    IGNORED("address-map", SWITCH),
    IGNORED("inherit-stderr", SWITCH),
    IGNORED("inherit-stdin", SWITCH),
    IGNORED("inherit-stdout", SWITCH),
    IGNORED("log-to-files", SWITCH),
    IGNORED("logging", SWITCH),
    IGNORED("max-backtrace", NUMBER),
    IGNORED("symbols", SWITCH),
    {0},
};

const WasmtimeGroup cli_wasmtime_groups[] = {
    {"wasm", 'W', wasm_keys},
    {"wasi", 'S', wasi_keys},
    {"codegen", 'C', codegen_keys},
    {"optimize", 'O', optimize_keys},
    {"debug", 'D', debug_keys},
    {0},
};
// clang-format on
