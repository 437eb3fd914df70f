// Each type is written twice: in the text format for the guests, and in WIT for the host.
// NOLINTBEGIN(misc-no-recursion): as deep as MOST_TYPES
#include "test/unit/support/relay.h"

#include <math.h>

#include "decode/component/types.h"
#include "wasm/support/text.h"
#include "wasmunch_component.h"

enum {
    MOST_TYPES = 12,
    MOST_MEMBERS = 5,
    MOST_VALUES = 2000, // after which lists are empty
    PRIMITIVE_COUNT = KIND_ERROR_CONTEXT + 1,
};

typedef struct Relay {
    Arena *arena;
    Bytes input;
    Text imports;   // of the types, which every component repeats
    Text arguments; // that pass those on
    wm_member members[MOST_TYPES + 2];
    unsigned type_count;
    unsigned begun_count;
    unsigned value_count;
    int live_things;
    const wm_val *expected; // by the host's function; or null
    bool has_differed;
} Relay;

#define FORMAT(relay, ...)                      \
    __extension__({                             \
        Text text_ = {.arena = (relay)->arena}; \
        text_print(&text_, __VA_ARGS__);        \
        text_string(&text_);                    \
    })

static void destroy_thing(wm_store *store, void *data) {
    (void)data;
    ((Relay *)wm_store_data(store))->live_things--;
}

static const wm_resource_type thing = {"thing", destroy_thing};

static unsigned pick(Relay *relay, unsigned count) {
    if (relay->input.size == 0) {
        return 0;
    }
    relay->input.size--;
    return *relay->input.data++ % count;
}

static void fill(Relay *relay, void *bytes, size_t size) {
    for (size_t index = 0; index < size; index++) {
        ((uint8_t *)bytes)[index] = (uint8_t)pick(relay, UINT8_MAX + 1);
    }
}

// ---- Types --------------------------------------------------------------------------------------

typedef struct Spelling {
    const char *text;
    const char *wit;
} Spelling;

static Spelling make_type(Relay *relay);

static Spelling make_members(Relay *relay, ComponentKind kind) {
    Spelling all = {"", ""};
    unsigned count = 1 + pick(relay, kind == KIND_FLAGS ? 32 : MOST_MEMBERS);
    count += kind == KIND_ENUM && pick(relay, 8) == 1 ? 300 : 0;
    for (unsigned index = 0; index < count; index++) {
        bool has_type =
            kind == KIND_RECORD || kind == KIND_TUPLE || (kind == KIND_VARIANT && pick(relay, 4));
        Spelling one = has_type ? make_type(relay) : (Spelling){"", ""};
        if (kind == KIND_RECORD) {
            one = (Spelling){FORMAT(relay, "(field \"m%u\" %s)", index, one.text),
                             FORMAT(relay, "m%u: %s", index, one.wit)};
        } else if (kind == KIND_VARIANT) {
            one = (Spelling){FORMAT(relay, "(case \"m%u\" %s)", index, one.text),
                             FORMAT(relay, has_type ? "m%u(%s)" : "m%u%s", index, one.wit)};
        } else if (kind != KIND_TUPLE) {
            one = (Spelling){FORMAT(relay, "\"m%u\"", index), FORMAT(relay, "m%u", index)};
        }
        all = (Spelling){FORMAT(relay, "%s %s", all.text, one.text),
                         FORMAT(relay, "%s%s%s", all.wit, index > 0 ? ", " : "", one.wit)};
    }
    const char *name = component_kind_name(kind);
    return (Spelling){FORMAT(relay, "(%s%s)", name, all.text),
                      FORMAT(relay, kind == KIND_TUPLE ? "%s<%s>" : "%s { %s }", name, all.wit)};
}

static Spelling make_result(Relay *relay) {
    Spelling ok = pick(relay, 3) > 0 ? make_type(relay) : (Spelling){"", "_"};
    if (pick(relay, 3) == 0) {
        return (Spelling){FORMAT(relay, "(result %s)", ok.text),
                          *ok.text == '\0' ? "result" : FORMAT(relay, "result<%s>", ok.wit)};
    }
    Spelling error = make_type(relay);
    return (Spelling){FORMAT(relay, "(result %s (error %s))", ok.text, error.text),
                      FORMAT(relay, "result<%s, %s>", ok.wit, error.wit)};
}

static Spelling make_compound(Relay *relay) {
    ComponentKind kind = KIND_LIST + pick(relay, KIND_OWN + 1 - KIND_LIST);
    if (kind == KIND_OWN) {
        return (Spelling){"(own $thing)", pick(relay, 2) ? "thing" : "own<thing>"};
    }
    if (kind == KIND_RESULT) {
        return make_result(relay);
    }
    if (kind > KIND_MAP && kind != KIND_OPTION) {
        return make_members(relay, kind);
    }
    Spelling element = make_type(relay);
    if (kind == KIND_FIXED_LIST) {
        unsigned length = 1 + pick(relay, 2);
        return (Spelling){FORMAT(relay, "(list %s %u)", element.text, length),
                          FORMAT(relay, "list<%s, %u>", element.wit, length)};
    }
    const char *name = component_kind_name(kind);
    return (Spelling){
        FORMAT(relay, "(%s %s %s)", name, kind == KIND_MAP ? "string" : "", element.text),
        FORMAT(relay, "%s<%s%s>", name, kind == KIND_MAP ? "string, " : "", element.wit)};
}

static Spelling make_type(Relay *relay) {
    if (relay->begun_count == MOST_TYPES || pick(relay, relay->begun_count > 0 ? 2 : 6) == 0) {
        unsigned kind = pick(relay, PRIMITIVE_COUNT + 3);
        const char *name = component_kind_name(kind < PRIMITIVE_COUNT ? kind : KIND_STRING);
        return (Spelling){name, name};
    }
    relay->begun_count++;
    Spelling definition = make_compound(relay);
    const char *name = FORMAT(relay, "t%u", relay->type_count);
    relay->members[relay->type_count++] = (wm_member){name, definition.wit, NULL, NULL};
    text_print(&relay->imports, "(type $_%s %s) (import \"%s\" (type $%s (eq $_%s)))\n", name,
               definition.text, name, name, name);
    text_print(&relay->arguments, " (with \"%s\" (type $%s))", name, name);
    return (Spelling){FORMAT(relay, "$%s", name), name};
}

// ---- Values -------------------------------------------------------------------------------------

static size_t number_size(unsigned kind) {
    static const uint8_t sizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 4};
    return sizes[kind];
}

static wm_val make_string(Relay *relay) {
    static const char *const pieces[] = {
        "a",      "\x7f",       "\u00e9",     "\u00ff", "\u0100", "\u07ff", "\u0800\ud7ff\ue000",
        "\uffff", "\U00010000", "\U0010ffff",
    };
    const char *string = "";
    unsigned variety = 1 + pick(relay, COUNT_OF(pieces));
    for (unsigned left = pick(relay, 7); left > 0; left--) {
        string = FORMAT(relay, "%s%s", string, pieces[pick(relay, variety)]);
    }
    return wm_val_string(string);
}

static wm_val make_value(Relay *relay, const ComponentType *type);

static wm_val make_parts(Relay *relay, const ComponentType *type) {
    bool is_record = type->kind == KIND_RECORD || type->kind == KIND_TUPLE;
    size_t count = is_record ? type->member_count : type->length;
    if (count == 0 && relay->value_count < MOST_VALUES) {
        count = pick(relay, MOST_MEMBERS);
    }
    if (!is_record && kind_is_number(type->element->kind)) {
        uint64_t *numbers = ARENA_ARRAY(relay->arena, uint64_t, count + 1);
        fill(relay, numbers, count * number_size(type->element->kind));
        return wm_val_numbers((wm_val_kind)type->element->kind, numbers, count);
    }
    wm_val *parts = ARENA_ARRAY(relay->arena, wm_val, count + 1);
    for (size_t index = 0; index < count; index++) {
        parts[index] = make_value(relay, is_record ? type->members[index].type : type->element);
    }
    return is_record ? wm_val_record(parts, count) : wm_val_list(parts, count);
}

static wm_val make_value(Relay *relay, const ComponentType *type) {
    wm_val value = {(wm_val_kind)type->kind, 0, {0}};
    uint32_t bits = 0;
    relay->value_count++;
    if (kind_is_number(type->kind)) {
        fill(relay, &value.u64, number_size(type->kind));
        return value;
    }
    if (kind_has_cases(type->kind)) {
        fill(relay, &bits, 2);
        const ComponentType *payload = type->members[bits % type->member_count].type;
        value = payload != NULL ? make_value(relay, payload) : value;
        return wm_val_case(bits % type->member_count,
                           payload != NULL ? arena_copy(relay->arena, &value, 1, sizeof value)
                                           : NULL);
    }
    switch (type->kind) {
    case KIND_BOOL:
        return wm_val_bool(pick(relay, 2));
    case KIND_CHAR:
        fill(relay, &bits, 3);
        return wm_val_char(bits % 0x110000 >> 11 == 0xd800 >> 11 ? 'x' : bits % 0x110000);
    case KIND_STRING:
    case KIND_ERROR_CONTEXT:
        value.string = make_string(relay).string;
        return value;
    case KIND_FLAGS:
        fill(relay, &bits, sizeof bits);
        return wm_val_flags(bits >> (32 - type->member_count));
    case KIND_OWN:
        return wm_val_resource(&thing, (void *)(uintptr_t)++relay->live_things);
    default:
        return make_parts(relay, type);
    }
}

static bool are_same_bytes(const void *left, const void *right, size_t size) {
    return size == 0 || memcmp(left, right, size) == 0;
}

static bool are_equal(const wm_val *left, const wm_val *right) {
    if (left->kind != right->kind || (left->kind >= WM_VAL_STRING && left->kind <= WM_VAL_RECORD &&
                                      left->list.count != right->list.count)) {
        return false;
    }
    switch (left->kind) {
    case WM_VAL_F32:
        return left->u32 == right->u32 || (isnan(left->f32) && isnan(right->f32));
    case WM_VAL_F64:
        return left->u64 == right->u64 || (isnan(left->f64) && isnan(right->f64));
    case WM_VAL_STRING:
    case WM_VAL_ERROR_CONTEXT:
        return are_same_bytes(left->string.data, right->string.data, left->string.size);
    case WM_VAL_NUMBERS:
        return left->index == right->index &&
               are_same_bytes(left->numbers.data, right->numbers.data,
                              left->numbers.count * number_size(left->index));
    case WM_VAL_LIST:
    case WM_VAL_RECORD:
        for (size_t index = 0; index < left->list.count; index++) {
            if (!are_equal(&left->list.items[index], &right->list.items[index])) {
                return false;
            }
        }
        return true;
    case WM_VAL_CASE:
        return left->index == right->index && (left->payload == NULL) == (right->payload == NULL) &&
               (left->payload == NULL || are_equal(left->payload, right->payload));
    case WM_VAL_FLAGS:
        return left->u32 == right->u32;
    case WM_VAL_RESOURCE:
        return left->resource.type == right->resource.type &&
               left->resource.data == right->resource.data;
    default:
        return are_same_bytes(&left->u64, &right->u64, number_size(left->kind));
    }
}

static int count_things(const wm_val *value) {
    bool is_list = value->kind == WM_VAL_LIST || value->kind == WM_VAL_RECORD;
    size_t count = is_list ? value->list.count : value->kind == WM_VAL_CASE && value->payload;
    int total = value->kind == WM_VAL_RESOURCE;
    for (size_t index = 0; index < count; index++) {
        total += count_things(&value->payload[index]);
    }
    return total;
}

// ---- Guests -------------------------------------------------------------------------------------

// '@' stands for the type of an address. Each early allocation grows the memory, which may move it.
static const char allocator[] =
    "(core module $Libc (memory (export \"memory\") @ 1) (global $next (mut @) (@.const 4096))"
    " (func (export \"realloc\") (param $old @) (param $was @) (param @) (param $size @) (result @)"
    "  (local $new @) (local.set $new (global.get $next))"
    "  (global.set $next (@.and (@.const -8)"
    "    (@.add (@.add (local.get $new) (local.get $size)) (@.const 7))))"
    "  (if (@.lt_u (memory.size) (@.const 12)) (then (drop (memory.grow (memory.size)))))"
    "  (memory.copy (local.get $new) (local.get $old)"
    "    (select (local.get $was) (local.get $size) (@.lt_u (local.get $was) (local.get $size))))"
    "  (local.get $new)))\n"
    "(core instance $libc (instantiate $Libc))"
    "(alias core export $libc \"memory\" (core memory $memory))"
    "(alias core export $libc \"realloc\" (core func $realloc))\n";

// "f" passes its argument on, and "noise" passes what it finds in the bytes that it is given.
static void print_guest(Relay *relay, Text *out, const ComponentType *type, const char *name,
                        const char *async) {
    static const char *const encodings[] = {"utf8", "utf16", "latin1+utf16"};
    AddressWidth width = pick(relay, 2) ? ADDRESSES_64 : ADDRESSES_32;
    const char *options = FORMAT(relay, "(memory $memory) (realloc $realloc) string-encoding=%s",
                                 encodings[pick(relay, 3)]);
    ValueType flat[MOST_FLAT_PARAMETERS] = {width == ADDRESSES_64 ? TYPE_I64 : TYPE_I32};
    bool is_flat = type->flat_count <= MOST_FLAT_PARAMETERS;
    if (is_flat) {
        flatten_type(type, width, flat);
    }
    const char *parameters = "";
    const char *passed = "";
    const char *loaded = is_flat ? "" : "@.const 0";
    for (unsigned index = 0; index < (is_flat ? type->flat_count : 1); index++) {
        parameters = FORMAT(relay, "%s %s", parameters, type_name(flat[index]).text);
        passed = FORMAT(relay, "%s local.get %u", passed, index);
        if (is_flat) {
            loaded = FORMAT(relay, "%s (%s.load (@.const %u))", loaded, type_name(flat[index]).text,
                            8 * index);
        }
    }
    bool is_direct = type->flat_count == 1;
    const char *result = FORMAT(relay, "(result %s)", is_direct ? parameters : "@");
    const char *call = is_direct ? "call $f" : "@.const 0x80000 call $f @.const 0x80000";
    Text text = {.arena = relay->arena};
    text_print(&text, "(component %s(import \"f\" (func $f %s (param \"x\" %s) (result %s)))\n%s",
               text_string(&relay->imports), async, name, name, allocator);
    text_print(&text,
               "(canon lower (func $f) %s (core func $lowered))\n"
               "(core module $M (import \"\" \"memory\" (memory @ 1))"
               " (import \"\" \"f\" (func $f (param %s %s) %s))\n"
               " (func $grow (drop (memory.grow (@.const 9))))\n"
               " (func (export \"f\") (param %s) %s call $grow %s %s)\n"
               " (func (export \"noise\") (param @ @) %s call $grow"
               "  (memory.copy (@.const 0) (local.get 0) (local.get 1)) %s %s))\n",
               options, parameters, is_direct ? "" : "@", is_direct ? result : "", parameters,
               result, passed, call, result, loaded, call);
    text_print(&text,
               "(core instance $m (instantiate $M (with \"\" (instance"
               " (export \"memory\" (memory $memory)) (export \"f\" (func $lowered))))))\n"
               "(func (export \"g\") %s (param \"x\" %s) (result %s)"
               " (canon lift (core func $m \"f\") %s))\n"
               "(func (export \"noise\") %s (param \"x\" (list u8)) (result %s)"
               " (canon lift (core func $m \"noise\") %s)))\n",
               async, name, name, options, async, name, options);
    for (const char *next = text_string(&text); *next != '\0'; next++) {
        bool is_address = *next == '@';
        text_append(out, is_address ? (width == ADDRESSES_64 ? "i64" : "i32") : next,
                    is_address ? 3 : 1);
    }
}

// ---- The trial ----------------------------------------------------------------------------------

static void require(const Relay *relay, bool holds, const char *complaint) {
    if (!holds) {
        error_raise(relay->arena->error, ERROR_INTERNAL, "%s", complaint);
    }
}

static void require_success(const Relay *relay, wm_error *error) {
    require(relay, error == NULL, wm_error_message(error));
}

static wm_error *echo(wm_call *call, void *data, const wm_val *arguments) {
    Relay *relay = data;
    relay->has_differed |= relay->expected != NULL && !are_equal(arguments, relay->expected);
    return wm_call_return(call, arguments[0]);
}

static wm_component *read_fields(Relay *relay, wm_engine *engine, const char *fields) {
    const char *text = FORMAT(relay, "(component %s%s)", text_string(&relay->imports), fields);
    wm_component *component = NULL;
    require_success(relay, wm_component_read(engine, text, strlen(text), &component));
    return component;
}

static const ComponentType *result_of(const wm_component_type *function) {
    return (const ComponentType *)wm_component_type_element(function);
}

static wm_component *make_component(Relay *relay, wm_engine *engine) {
    text_print(&relay->imports, "(import \"thing\" (type $thing (sub resource)))\n");
    text_print(&relay->arguments, "(with \"thing\" (type $thing))");
    const char *async = pick(relay, 2) ? "async" : "";
    Spelling type = make_type(relay);
    relay->members[relay->type_count++] = (wm_member){"thing", NULL, NULL, &thing};
    relay->members[relay->type_count++] = (wm_member){
        "f", FORMAT(relay, "%s func(x: %s) -> %s", async, type.wit, type.wit), echo, NULL};

    Text text = {.arena = relay->arena};
    text_print(&text, "(import \"f\" (func $f %s (param \"x\" %s) (result %s)))\n", async,
               type.text, type.text);
    wm_component *probe = read_fields(relay, engine, text_string(&text));
    const wm_component_type *imports = wm_component_imports(probe);
    const ComponentType *decoded =
        result_of(wm_component_type_member(imports, wm_component_type_member_count(imports) - 1));
    print_guest(relay, &text, decoded, type.text, async);
    print_guest(relay, &text, decoded, type.text, async);
    wm_component_free(probe);
    const char *arguments = text_string(&relay->arguments);
    text_print(&text,
               "(instance $inner (instantiate 0 %s (with \"f\" (func $f))))"
               "(instance $outer (instantiate 1 %s (with \"f\" (func $inner \"g\"))))"
               "(export \"g\" (func $outer \"g\")) (export \"noise\" (func $outer \"noise\"))",
               arguments, arguments);
    return read_fields(relay, engine, text_string(&text));
}

static void round_trip(Relay *relay, wm_component_func *func, const wm_val *value) {
    wm_val result;
    relay->expected = value;
    require_success(relay, wm_component_func_call(func, value, 1, &result));
    relay->expected = NULL;
    require(relay, !relay->has_differed, "the host's function got another value");
    require(relay, are_equal(value, &result), "another value came back");
    relay->live_things -= count_things(&result);
    wm_val_free(&result);
}

// Small numbers are far more often valid.
static wm_val make_noise(Relay *relay) {
    enum {
        NOISE_SIZE = 256
    };
    uint8_t *noise = ARENA_ZEROS(relay->arena, uint8_t, NOISE_SIZE);
    bool is_tame = pick(relay, 4) > 0;
    for (size_t index = 0; index < NOISE_SIZE; index += is_tame ? 8 : 1) {
        noise[index] =
            (uint8_t)(is_tame ? pick(relay, 3) << pick(relay, 4) : pick(relay, UINT8_MAX + 1));
    }
    return wm_val_bytes(noise, NOISE_SIZE);
}

void relay_trial(Arena *arena, wm_engine *engine, Bytes input) {
    Relay relay = {arena, input, .imports = {.arena = arena}, .arguments = {.arena = arena}};
    wm_component *component = make_component(&relay, engine);
    wm_component_linker *linker = NULL;
    wm_store *store = NULL;
    wm_component_instance *instance = NULL;
    require_success(&relay, wm_component_linker_new(engine, &linker));
    require_success(
        &relay, wm_component_linker_define(linker, NULL, relay.members, relay.type_count, &relay));
    require_success(&relay, wm_store_new(engine, &store));
    wm_store_set_data(store, &relay, NULL);
    wm_store_set_fuel(store, UINT32_MAX);
    wm_store_set_limit(store, WM_LIMIT_TOTAL_BYTES, 64 << 20);
    require_success(&relay, wm_component_linker_instantiate(linker, store, component, &instance));

    wm_component_func *func = wm_component_instance_func(instance, NULL, "g");
    wm_val value = make_value(&relay, result_of(wm_component_func_type(func)));
    round_trip(&relay, func, &value);

    wm_val noise = make_noise(&relay);
    wm_error *error = wm_component_func_call(wm_component_instance_func(instance, NULL, "noise"),
                                             &noise, 1, &value);
    require(&relay, error == NULL || wm_error_code(error) == WM_ERROR_TRAP,
            wm_error_message(error));
    require(&relay, strstr(wm_error_message(error), "wrong result") == NULL,
            "a value was lifted that does not have its type");
    if (error == NULL) {
        wm_val_free(&value);
    }
    wm_error_free(error);
    wm_store_free(store);
    wm_component_linker_free(linker);
    wm_component_free(component);
    require(&relay, relay.live_things == 0, "a resource was not destroyed exactly once");
}
// NOLINTEND(misc-no-recursion)
