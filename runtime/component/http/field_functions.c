// The resource `fields`, and the types that both versions of wasi:http share.
#include "runtime/component/http/interfaces.h"

enum {
    FEW_VALUES = 96 // of a result that is built on the stack
};

static wm_name bytes_of(const wm_val *list) {
    return (wm_name){list->numbers.data, list->numbers.count};
}

static wm_error *return_failure(wm_call *call, const HttpVersion *version, FieldError error) {
    if (error == FIELD_LACKS_MEMORY) {
        return component_memory_failure();
    }
    if (error == FIELD_IS_TOO_LARGE && !version->has_size_error) {
        return failure_new(WM_ERROR_TRAP, "HTTP fields may have at most %d entries, and %zu bytes",
                           MAX_FIELDS, fields_most_bytes(wm_call_store(call)));
    }
    return wm_call_return(call, WM_ERR(wm_val_case(error, NULL)));
}

static wm_error *return_change(wm_call *call, const HttpVersion *version, FieldError error) {
    return error == FIELD_IS_FINE ? wm_call_return(call, plain_result(true))
                                  : return_failure(call, version, error);
}

WASI_FUNCTION(construct) {
    return http_return_resource(call, &fields_resource, fields_new(wm_call_store(call), 0, 0));
}

WASI_FUNCTION(from_list) {
    const wm_val *entries = arguments[0].list.items;
    size_t count = arguments[0].list.count;
    size_t size = 0;
    for (size_t index = 0; index < MIN(count, MAX_FIELDS); index++) {
        const wm_val *pair = entries[index].list.items;
        size += pair[0].string.size + pair[1].numbers.count;
    }
    Fields *fields = fields_new(wm_call_store(call), count, size);
    FieldError error = fields != NULL ? FIELD_IS_FINE : FIELD_LACKS_MEMORY;
    for (size_t index = 0; index < count && error == FIELD_IS_FINE; index++) {
        const wm_val *pair = entries[index].list.items;
        error = fields_check_change(fields, pair[0].string);
        if (error == FIELD_IS_FINE) {
            error = fields_append(fields, pair[0].string, bytes_of(&pair[1]));
        }
    }
    if (error != FIELD_IS_FINE) {
        fields_release(fields);
        return return_failure(call, data, error);
    }
    return wm_call_return(call, WM_OK(wm_val_resource(&fields_resource, fields)));
}

WASI_FUNCTION(clone_fields) {
    return http_return_resource(call, &fields_resource, fields_clone(data_of(&arguments[0])));
}

// ---- Reading ------------------------------------------------------------------------------------

// Room for `count` values: `few` if they fit there. Null if memory is short.
static wm_val *take_values(wm_store *store, wm_val few[FEW_VALUES], size_t count) {
    return count <= FEW_VALUES ? few : component_allocate(store, count * sizeof *few, NULL);
}

static void give_values(wm_store *store, const wm_val *few, wm_val *values) {
    if (values != few) {
        component_free(store, values);
    }
}

static wm_error *return_values(wm_call *call, const Fields *fields, wm_name name, bool is_result) {
    wm_val few[FEW_VALUES];
    wm_val *values = take_values(fields->store, few, fields->count);
    if (values == NULL) {
        return component_memory_failure();
    }
    size_t count = 0;
    for (uint32_t index = fields_find(fields, name, 0); index < fields->count;
         index = fields_find(fields, name, index + 1)) {
        wm_name value = fields->items[index].value;
        values[count++] = wm_val_bytes(value.data, value.size);
    }
    wm_val list = wm_val_list(values, count);
    wm_error *error = wm_call_return(call, is_result ? wm_val_case(WM_CASE_OK, &list) : list);
    give_values(fields->store, few, values);
    return error;
}

WASI_FUNCTION(get) {
    return return_values(call, data_of(&arguments[0]), arguments[1].string, false);
}

WASI_FUNCTION(has) {
    const Fields *fields = data_of(&arguments[0]);
    return wm_call_return(call,
                          wm_val_bool(fields_find(fields, arguments[1].string, 0) < fields->count));
}

HTTP_FUNCTION(http_fields_entries) {
    const Fields *fields = data_of(&arguments[0]);
    wm_val few[FEW_VALUES];
    wm_val *entries = take_values(fields->store, few, 3 * (size_t)fields->count);
    if (entries == NULL) {
        return component_memory_failure();
    }
    for (size_t index = 0; index < fields->count; index++) {
        wm_http_field field = fields->items[index];
        wm_val *pair = &entries[fields->count + (2 * index)];
        pair[0] = wm_val_text(field.name.data, field.name.size);
        pair[1] = wm_val_bytes(field.value.data, field.value.size);
        entries[index] = wm_val_record(pair, 2);
    }
    wm_error *error = wm_call_return(call, wm_val_list(entries, fields->count));
    give_values(fields->store, few, entries);
    return error;
}

// ---- Changing -----------------------------------------------------------------------------------

// Whether all the values can take the place of those that are there.
static FieldError check_replacement(const Fields *fields, wm_name name, const wm_val *values) {
    size_t count = fields->count + values->list.count;
    size_t size = fields->size;
    for (uint32_t index = fields_find(fields, name, 0); index < fields->count;
         index = fields_find(fields, name, index + 1)) {
        count--;
        size -= name.size + fields->items[index].value.size;
    }
    for (size_t index = 0; index < values->list.count; index++) {
        wm_name value = bytes_of(&values->list.items[index]);
        size += name.size + value.size;
        if (count > MAX_FIELDS || size > fields_most_bytes(fields->store)) {
            return FIELD_IS_TOO_LARGE;
        }
        if (!is_field_value(value)) {
            return FIELD_IS_INVALID;
        }
    }
    return FIELD_IS_FINE;
}

WASI_FUNCTION(set) {
    Fields *fields = data_of(&arguments[0]);
    wm_name name = arguments[1].string;
    const wm_val *values = &arguments[2];
    FieldError error = fields_check_change(fields, name);
    error = error == FIELD_IS_FINE ? check_replacement(fields, name, values) : error;
    if (error == FIELD_IS_FINE) {
        fields_delete(fields, name);
    }
    for (size_t index = 0; index < values->list.count && error == FIELD_IS_FINE; index++) {
        error = fields_append(fields, name, bytes_of(&values->list.items[index]));
    }
    return return_change(call, data, error);
}

// A name keeps the spelling that it first had.
WASI_FUNCTION(append) {
    Fields *fields = data_of(&arguments[0]);
    wm_name name = arguments[1].string;
    FieldError error = fields_check_change(fields, name);
    if (error == FIELD_IS_FINE) {
        uint32_t first = fields_find(fields, name, 0);
        error = fields_append(fields, first < fields->count ? fields->items[first].name : name,
                              bytes_of(&arguments[2]));
    }
    return return_change(call, data, error);
}

WASI_FUNCTION(delete_named) {
    Fields *fields = data_of(&arguments[0]);
    FieldError error = fields_check_change(fields, arguments[1].string);
    if (error == FIELD_IS_FINE) {
        fields_delete(fields, arguments[1].string);
    }
    return return_change(call, data, error);
}

// Giving the result runs the guest's realloc, after which the name may not be where it was lent.
HTTP_FUNCTION(http_fields_get_and_delete) {
    Fields *fields = data_of(&arguments[0]);
    FieldError problem = fields_check_change(fields, arguments[1].string);
    if (problem != FIELD_IS_FINE) {
        return return_failure(call, data, problem);
    }
    uint32_t first = fields_find(fields, arguments[1].string, 0);
    wm_name name = first < fields->count ? fields->items[first].name : text_of("");
    wm_error *error = return_values(call, fields, name, true);
    fields_delete(fields, name);
    return error;
}

// ---- The table ----------------------------------------------------------------------------------

#define SELF "self: borrow<fields>"
#define CHANGE " -> result<_, header-error>"

const WasiInterface http_common_types = INTERFACE(
    "wasi:http/types",
    {"method", "variant { get, head, post, put, delete, connect, options, trace, patch, "
               "other(string) }"},
    {"scheme", "variant { HTTP, HTTPS, other(string) }"},
    {"DNS-error-payload", "record { rcode: option<string>, info-code: option<u16> }"},
    {"TLS-alert-received-payload",
     "record { alert-id: option<u8>, alert-message: option<string> }"},
    {"field-size-payload", "record { field-name: option<string>, field-size: option<u32> }"},
    {"error-code", http_error_code_type}, {"duration", "u64"}, {"status-code", "u16"},
    {"field-name", "string"}, {"field-value", "list<u8>"}, RESOURCE("fields", fields_resource),
    {"headers", "fields"}, {"trailers", "fields"},
    {"[constructor]fields", "func() -> fields", construct},
    {"[static]fields.from-list",
     "func(entries: list<tuple<field-name, field-value>>) -> result<fields, header-error>",
     from_list},
    {"[method]fields.get", "func(" SELF ", name: field-name) -> list<field-value>", get},
    {"[method]fields.has", "func(" SELF ", name: field-name) -> bool", has},
    {"[method]fields.set", "func(" SELF ", name: field-name, value: list<field-value>)" CHANGE,
     set},
    {"[method]fields.delete", "func(" SELF ", name: field-name)" CHANGE, delete_named},
    {"[method]fields.append", "func(" SELF ", name: field-name, value: field-value)" CHANGE,
     append},
    {"[method]fields.clone", "func(" SELF ") -> fields", clone_fields},
    RESOURCE("request-options", options_resource),
    {"[constructor]request-options", "func() -> request-options", http_options_new});
