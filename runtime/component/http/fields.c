#include "runtime/component/http/fields.h"

#include "runtime/component/execute/state.h"

enum {
    // Enough for most responses, so that they need one allocation.
    USUAL_COUNT = 4,
    USUAL_SIZE = 160,
    TERMINATORS = 2, // of a name and a value
};

#define NAME(literal) {literal, sizeof(literal) - 1}

static const wm_name forbidden_names[] = {
    NAME("connection"),        NAME("host"),
    NAME("http2-settings"),    NAME("keep-alive"),
    NAME("proxy-connection"),  NAME("proxy-authenticate"),
    NAME("transfer-encoding"), NAME("proxy-authorization"),
    NAME("upgrade"),
};

static void destroy_fields(wm_store *store, void *fields) {
    (void)store;
    fields_release(fields);
}

const wm_resource_type fields_resource = {"fields", destroy_fields};

// ---- Memory -------------------------------------------------------------------------------------

static size_t block_size(size_t count, size_t size) {
    return (count * (sizeof(wm_http_field) + TERMINATORS)) + size;
}

static void begin_block(Fields *fields, void *block, size_t count, size_t size) {
    fields->items = block;
    fields->count = 0;
    fields->size = 0;
    fields->capacity = (uint32_t)count;
    fields->free_text = (char *)(fields->items + count);
    fields->free_size = (count * TERMINATORS) + size;
}

static void free_block(Fields *fields, wm_http_field *block) {
    if (block != (wm_http_field *)(fields + 1)) {
        component_free(fields->store, block);
    }
}

// A block is all zeros at first, so the terminator is there.
static wm_name keep_text(Fields *fields, wm_name text) {
    char *copy = fields->free_text;
    if (text.size > 0) {
        memcpy(copy, text.data, text.size);
    }
    fields->free_text += text.size + 1;
    fields->free_size -= text.size + 1;
    fields->size += text.size;
    return (wm_name){copy, text.size};
}

static void keep_field(Fields *fields, wm_http_field field) {
    wm_http_field *item = &fields->items[fields->count++];
    item->name = keep_text(fields, field.name);
    item->value = keep_text(fields, field.value);
}

static void keep_all(Fields *fields, wm_http_fields others) {
    for (size_t index = 0; index < others.count; index++) {
        keep_field(fields, others.items[index]);
    }
}

size_t fields_most_bytes(const wm_store *store) {
    return MIN(store->quota.limits[WM_LIMIT_HTTP_FIELDS_BYTES], MAX_FIELDS_BYTES);
}

Fields *fields_new(wm_store *store, size_t count, size_t size) {
    count = count > 0 ? MIN(count, MAX_FIELDS) : USUAL_COUNT;
    size = size > 0 ? MIN(size, MAX_FIELDS_BYTES) : USUAL_SIZE;
    Fields *fields = state_allocate(state_of(store), sizeof *fields + block_size(count, size));
    if (fields != NULL) {
        fields->store = store;
        fields->references = 1;
        begin_block(fields, fields + 1, count, size);
    }
    return fields;
}

Fields *fields_clone(const Fields *fields) {
    Fields *clone = fields_new(fields->store, fields->count, fields->size);
    if (clone != NULL) {
        keep_all(clone, fields_view(fields));
    }
    return clone;
}

void fields_release(Fields *fields) {
    if (fields != NULL && --fields->references == 0) {
        free_block(fields, fields->items);
        component_free(fields->store, fields);
    }
}

// ---- Changes ------------------------------------------------------------------------------------

static FieldError check_name(wm_name name) {
    if (!is_http_token(name)) {
        return FIELD_IS_INVALID;
    }
    for (size_t index = 0; index < COUNT_OF(forbidden_names); index++) {
        if (name.size == forbidden_names[index].size &&
            equals_in_any_case(name, forbidden_names[index])) {
            return FIELD_IS_FORBIDDEN;
        }
    }
    return FIELD_IS_FINE;
}

FieldError fields_check_change(const Fields *fields, wm_name name) {
    return fields->is_frozen ? FIELD_IS_IMMUTABLE : check_name(name);
}

// A new block leaves behind the texts of what was deleted. The name may lie in the old one.
FieldError fields_append(Fields *fields, wm_name name, wm_name value) {
    size_t size = fields->size + name.size + value.size;
    if (fields->count == MAX_FIELDS || size > fields_most_bytes(fields->store)) {
        return FIELD_IS_TOO_LARGE;
    }
    if (!is_field_value(value)) {
        return FIELD_IS_INVALID;
    }
    if (fields->count < fields->capacity &&
        name.size + value.size + TERMINATORS <= fields->free_size) {
        keep_field(fields, (wm_http_field){name, value});
        return FIELD_IS_FINE;
    }
    size_t count = 2 * ((size_t)fields->count + 1);
    void *block = state_allocate(state_of(fields->store), block_size(count, 2 * size));
    if (block == NULL) {
        return FIELD_LACKS_MEMORY;
    }
    wm_http_field *old_items = fields->items;
    wm_http_fields old = fields_view(fields);
    begin_block(fields, block, count, 2 * size);
    keep_all(fields, old);
    keep_field(fields, (wm_http_field){name, value});
    free_block(fields, old_items);
    return FIELD_IS_FINE;
}

void fields_delete(Fields *fields, wm_name name) {
    uint32_t kept = 0;
    for (uint32_t index = 0; index < fields->count; index++) {
        wm_http_field field = fields->items[index];
        if (equals_in_any_case(field.name, name)) {
            fields->size -= field.name.size + field.value.size;
        } else {
            fields->items[kept++] = field;
        }
    }
    fields->count = kept;
}

FieldError fields_receive(Fields *fields, wm_name name, wm_name value) {
    FieldError error = check_name(name);
    error = error == FIELD_IS_FINE ? fields_append(fields, name, value) : error;
    if (error == FIELD_IS_FINE) {
        char *kept = (char *)fields->items[fields->count - 1].name.data;
        for (size_t index = 0; index < name.size; index++) {
            kept[index] = ascii_lower(kept[index]);
        }
    }
    return error == FIELD_IS_FORBIDDEN ? FIELD_IS_FINE : error;
}

FieldError fields_receive_all(wm_store *store, wm_http_fields received, Fields **fields) {
    size_t size = 0;
    for (size_t index = 0; index < received.count; index++) {
        size += received.items[index].name.size + received.items[index].value.size;
    }
    Fields *made = fields_new(store, received.count, size);
    FieldError error = made != NULL ? FIELD_IS_FINE : FIELD_LACKS_MEMORY;
    for (size_t index = 0; index < received.count && error == FIELD_IS_FINE; index++) {
        error = fields_receive(made, received.items[index].name, received.items[index].value);
    }
    if (error != FIELD_IS_FINE) {
        fields_release(made);
        return error;
    }
    *fields = fields_freeze(made);
    return FIELD_IS_FINE;
}

// ---- Questions ----------------------------------------------------------------------------------

uint32_t fields_find(const Fields *fields, wm_name name, uint32_t start) {
    uint32_t index = start;
    while (index < fields->count && !equals_in_any_case(fields->items[index].name, name)) {
        index++;
    }
    return index;
}

bool fields_content_length(const Fields *fields, uint64_t *length) {
    static const wm_name name = NAME("content-length");
    uint32_t index = fields_find(fields, name, 0);
    *length = WM_UNLIMITED;
    return index == fields->count ||
           (fields_find(fields, name, index + 1) == fields->count &&
            parse_decimal(without_blanks(fields->items[index].value), length));
}
