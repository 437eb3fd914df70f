// The state of the stand-in engine, and its handles.
#include "test/unit/support/other_engine.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "runtime/instance/module.h"

int other_set_up(void **state) {
    guest_set_up(state);
    OtherEngine *other = test_calloc(1, sizeof *other);
    other->guest = *state;
    wm_config_set_verify(other->guest->config, true);
    wm_config_set_bounds(other->guest->config, WM_BOUNDS_EXPLICIT);
    guest_restart(other->guest);
    *state = other;
    return 0;
}

int other_tear_down(void **state) {
    OtherEngine *other = *state;
    wm_compiler_free(other->compiler);
    guest_tear_down((void **)&other->guest);
    if (other->is_guarded) {
        munmap(other->memory.data, WM_GUARDED_SIZE);
    } else {
        free(other->memory.data);
    }
    free(other->table.data);
    test_free(other);
    return 0;
}

static void move_view(wm_view *view, uint64_t size, size_t element_size) {
    void *data = calloc(size + 1, element_size);
    assert_non_null(data);
    if (view->data != NULL) {
        memcpy(data, view->data, view->size * element_size);
        free(view->data);
    }
    *view = (wm_view){data, size};
}

bool other_grow_memory(void *other, uint64_t size) {
    OtherEngine *engine = other;
    if (engine->refuses_growth) {
        return false;
    }
    if (engine->is_guarded) {
        assert_int_equal(mprotect(engine->memory.data, size, PROT_READ | PROT_WRITE), 0);
        engine->memory.size = size;
    } else {
        move_view(&engine->memory, size, 1);
    }
    return true;
}

bool other_grow_table(void *other, uint64_t size) {
    OtherEngine *engine = other;
    if (!engine->refuses_growth) {
        move_view(&engine->table, size, engine->element_size);
    }
    return !engine->refuses_growth;
}

static wm_error *run(wm_caller *caller, void *data, uint32_t function, wm_raw *slots) {
    OtherEngine *other = data;
    other->callback_count++;
    assert_ptr_equal(wm_caller_instance(caller), other->instance);
    return other->interpreter(other, caller, function, slots);
}

static void visit_roots(void *data, wm_visit visit, void *visitor) {
    visit(visitor, &((OtherEngine *)data)->root, 1);
}

static wm_memory *make_memory(OtherEngine *other) {
    const wm_extern_type *type = wm_compiler_type(other->compiler, WM_EXTERN_MEMORY, 0);
    wm_memory *memory = NULL;
    if (type != NULL) {
        if (other->is_guarded) {
            other->memory.data = mmap(NULL, WM_GUARDED_SIZE, PROT_NONE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        }
        other_grow_memory(other, wm_extern_type_minimum(type) * WASM_PAGE);
        EXPECT_OK(wm_memory_attach(other->guest->store, type, &other->memory, other->is_guarded,
                                   other_grow_memory, other, &memory));
    }
    return memory;
}

static wm_table *make_table(OtherEngine *other) {
    const wm_extern_type *type = wm_compiler_type(other->compiler, WM_EXTERN_TABLE, 0);
    wm_table *table = NULL;
    if (type != NULL) {
        other->element_size =
            wm_extern_type_value(type) == WM_FUNCREF ? sizeof(wm_table_entry) : sizeof(uint64_t);
        other_grow_table(other, wm_extern_type_minimum(type));
        EXPECT_OK(wm_table_attach(other->guest->store, type, &other->table, other_grow_table, other,
                                  &table));
    }
    return table;
}

wm_error *other_attach(OtherEngine *other, const char *text) {
    const Guest *guest = other->guest;
    uint8_t *binary = NULL;
    size_t size = 0;
    EXPECT_OK(wm_text_to_binary(text, strlen(text), &binary, &size));
    wm_compiler_free(other->compiler);
    EXPECT_OK(wm_compiler_new(guest->engine, binary, size, &other->compiler));
    wm_buffer_free(binary);

    wm_extern *imports[MOST_ITEMS];
    EXPECT_OK(wm_linker_resolve(guest->linker, guest->store, wm_compiler_module(other->compiler),
                                imports));
    wm_global *globals[MOST_ITEMS];
    const wm_extern_type *type = NULL;
    for (uint32_t index = 0;
         (type = wm_compiler_type(other->compiler, WM_EXTERN_GLOBAL, index)) != NULL; index++) {
        EXPECT_OK(wm_global_attach(guest->store, type, &other->globals[index], &globals[index]));
    }
    wm_attachment attachment = {
        .imports = imports,
        .tables = &(wm_table *){make_table(other)},
        .memories = &(wm_memory *){make_memory(other)},
        .globals = globals,
        .elements = other->elements,
        .data_is_dropped = other->data_is_dropped,
        .run = run,
        .visit_roots = visit_roots,
        .data = other,
    };
    return wm_compiler_attach(other->compiler, guest->store, &attachment, &other->instance);
}

wm_func *other_func(const OtherEngine *other, uint32_t function) {
    return wm_extern_func(wm_instance_item(other->instance, WM_EXTERN_FUNC, function));
}

size_t other_offset(const OtherEngine *other, uint8_t opcode, unsigned number) {
    const Module *module = wm_compiler_module(other->compiler)->decoded;
    for (uint32_t index = 0; index < module->function_count; index++) {
        const Function *function = &module->functions[index];
        for (size_t offset = 1; offset < function->body_size; offset++) {
            if (module->bytes.data[function->body_offset + offset] == opcode && number-- == 0) {
                return function->body_offset + offset;
            }
        }
    }
    fail_msg("there are too few of opcode %#x", opcode);
    return 0;
}

wm_error *other_compile(const OtherEngine *other, uint32_t function, size_t loop,
                        const wm_count *counts, size_t count, wm_code **code) {
    wm_job *job = NULL;
    wm_error *error = wm_job_new(other->compiler, function, loop, counts, count, &job);
    if (error == NULL) {
        error = wm_job_compile(job, code);
    }
    wm_job_free(job);
    return error;
}

void other_install(const OtherEngine *other, uint32_t function) {
    wm_code *code = NULL;
    EXPECT_OK(other_compile(other, function, WM_NO_OFFSET, NULL, 0, &code));
    EXPECT_OK(wm_code_install(code));
    wm_code_free(code);
}

wm_error *other_call(const OtherEngine *other, uint32_t function, int32_t argument) {
    return wm_instance_call(other->instance, other_func(other, function), &(wm_raw){argument});
}

int32_t other_result(const OtherEngine *other, uint32_t function, int32_t argument) {
    wm_raw slot = {argument};
    EXPECT_OK(wm_instance_call(other->instance, other_func(other, function), &slot));
    return slot.i32;
}
