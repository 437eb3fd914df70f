// Makes an instance: its own state first, then the wasmunch instance that is attached to that.
#include <sys/mman.h>

#include "tiered.h"

enum {
    HEADER_SIZE = 8 // the magic number and the version
};

static void instance_free(Instance *instance) {
    for (uint32_t index = 0; index < instance->counts[WM_EXTERN_FUNC]; index++) {
        Function *function = &instance->functions[index];
        wm_code_free(function->start.code);
        for (uint32_t loop = 0; loop < function->loop_count; loop++) {
            wm_code_free(function->loops[loop].code);
        }
        free(function->loops);
        free(function->instructions);
    }
    for (uint32_t index = 0; index < instance->counts[WM_EXTERN_MEMORY]; index++) {
        memory_destroy(&instance->memories[index]);
    }
    for (uint32_t index = 0; index < instance->counts[WM_EXTERN_TABLE]; index++) {
        free(instance->tables[index].own.data);
    }
    for (uint32_t index = 0; index < instance->element_count; index++) {
        free(instance->elements[index].data);
    }
    wm_compiler_free(instance->compiler);
    free(instance->functions);
    free(instance->memories);
    free(instance->tables);
    free(instance->globals);
    free(instance->elements);
    free(instance->data);
    free(instance->data_is_dropped);
    munmap(instance->stack, STACK_VALUES * sizeof(Value));
    free(instance);
}

static void find_sections(wm_bytes binary, Reader *sections) {
    for (Reader reader = {binary.data + HEADER_SIZE}; reader.next < binary.data + binary.size;) {
        uint8_t id = read_byte(&reader);
        uint32_t size = read_u32(&reader);
        if (id < SECTION_ID_COUNT) {
            sections[id] = reader;
        }
        reader.next += size;
    }
}

// Types and imports are taken from wasmunch, which has read them already.
static Instance *instance_new(Engine *engine, wm_store *store, wm_compiler *compiler,
                              const Reader *sections) {
    const wm_module *module = wm_compiler_module(compiler);
    Instance *instance = allocate(1, sizeof *instance);
    *instance = (Instance){engine, store, compiler, .binary = wm_module_binary(module).data};
    for (size_t index = 0; index < wm_module_import_count(module); index++) {
        instance->imported[wm_extern_type_kind(wm_module_import_type(module, index))]++;
    }
    for (wm_extern_kind kind = WM_EXTERN_FUNC; kind <= WM_EXTERN_TAG; kind++) {
        while (wm_compiler_type(compiler, kind, instance->counts[kind]) != NULL) {
            instance->counts[kind]++;
        }
    }
    instance->functions = allocate(instance->counts[WM_EXTERN_FUNC], sizeof(Function));
    instance->tables = allocate(instance->counts[WM_EXTERN_TABLE], sizeof(Table));
    instance->memories = allocate(instance->counts[WM_EXTERN_MEMORY], sizeof(Memory));
    instance->globals = allocate(instance->counts[WM_EXTERN_GLOBAL], sizeof(Global));
    instance->element_count = read_count(&(Reader){sections[SECTION_ELEMENT].next});
    instance->elements = allocate(instance->element_count, sizeof(wm_view));
    instance->data_count = read_count(&(Reader){sections[SECTION_DATA].next});
    instance->data = allocate(instance->data_count, sizeof(wm_bytes));
    instance->data_is_dropped = allocate(instance->data_count, sizeof(bool));
    instance->stack = allocate_pages(STACK_VALUES * sizeof(Value));
    instance->top = instance->stack;
    return instance;
}

// ---- Attaching ----------------------------------------------------------------------------------

// The arrays that a wm_attachment points to. Here each has a place for every import too.
typedef struct Handles {
    wm_extern **imports;
    wm_table **tables;
    wm_memory **memories;
    wm_global **globals;
} Handles;

// Makes the tables, memories and globals that the module defines, with only zeros in them so far.
static wm_error *create_state(Instance *instance, const Handles *handles) {
    for (uint32_t index = 0; index < instance->counts[WM_EXTERN_TABLE]; index++) {
        Table *table = &instance->tables[index];
        table->type =
            wm_extern_type_value(wm_compiler_type(instance->compiler, WM_EXTERN_TABLE, index));
        table->holds_functions = !type_is_traced(table->type);
        TRY(index < instance->imported[WM_EXTERN_TABLE] ? NULL : table_create(instance, index));
        handles->tables[index] = table->handle;
    }
    for (uint32_t index = instance->imported[WM_EXTERN_MEMORY];
         index < instance->counts[WM_EXTERN_MEMORY]; index++) {
        TRY(memory_create(instance, index));
        handles->memories[index] = instance->memories[index].handle;
    }
    for (uint32_t index = instance->imported[WM_EXTERN_GLOBAL];
         index < instance->counts[WM_EXTERN_GLOBAL]; index++) {
        TRY(wm_global_attach(instance->store,
                             wm_compiler_type(instance->compiler, WM_EXTERN_GLOBAL, index),
                             &instance->globals[index].own, &handles->globals[index]));
    }
    return NULL;
}

static wm_error *attach(Instance *instance, const wm_linker *linker, const Handles *handles) {
    TRY(wm_linker_resolve(linker, instance->store, wm_compiler_module(instance->compiler),
                          handles->imports));
    TRY(create_state(instance, handles));
    wm_attachment attachment = {
        .imports = handles->imports,
        .tables = handles->tables + instance->imported[WM_EXTERN_TABLE],
        .memories = handles->memories + instance->imported[WM_EXTERN_MEMORY],
        .globals = handles->globals + instance->imported[WM_EXTERN_GLOBAL],
        .elements = instance->elements,
        .data_is_dropped = instance->data_is_dropped,
        .run = run_for_wasmunch,
        .visit_roots = visit_frames,
        .data = instance,
    };
    return wm_compiler_attach(instance->compiler, instance->store, &attachment, &instance->handle);
}

// From here on, an import and a definition look the same to the interpreter.
static void find_state(Instance *instance) {
    wm_instance *handle = instance->handle;
    for (uint32_t index = 0; index < instance->counts[WM_EXTERN_TABLE]; index++) {
        Table *table = &instance->tables[index];
        table->handle = wm_extern_table(wm_instance_item(handle, WM_EXTERN_TABLE, index));
        table->view = wm_table_view(table->handle);
    }
    for (uint32_t index = 0; index < instance->counts[WM_EXTERN_MEMORY]; index++) {
        Memory *memory = &instance->memories[index];
        memory->handle = wm_extern_memory(wm_instance_item(handle, WM_EXTERN_MEMORY, index));
        memory->view = wm_memory_view(memory->handle);
    }
    for (uint32_t index = 0; index < instance->counts[WM_EXTERN_GLOBAL]; index++) {
        wm_extern *item = wm_instance_item(handle, WM_EXTERN_GLOBAL, index);
        wm_type type = wm_extern_type_value(wm_extern_type_of(item));
        instance->globals[index].address = wm_global_address(wm_extern_global(item));
        instance->globals[index].size = type == WM_I32 || type == WM_F32 ? sizeof(uint32_t)
                                        : type == WM_V128                ? sizeof(wm_raw)
                                                                         : sizeof(uint64_t);
    }
}

static void find_functions(Instance *instance, Reader code) {
    read_count(&code);
    for (uint32_t index = 0; index < instance->counts[WM_EXTERN_FUNC]; index++) {
        Function *function = &instance->functions[index];
        function->index = index;
        function->handle =
            wm_extern_func(wm_instance_item(instance->handle, WM_EXTERN_FUNC, index));
        function->start.loop = WM_NO_OFFSET;
        if (index >= instance->imported[WM_EXTERN_FUNC]) {
            uint32_t size = read_u32(&code);
            function->body = code;
            code.next += size;
        }
    }
}

wm_error *instance_create(Engine *engine, const wm_linker *linker, wm_store *store, wm_bytes binary,
                          wm_instance **handle) {
    wm_compiler *compiler = NULL;
    TRY(wm_compiler_new(engine->wasmunch, binary.data, binary.size, &compiler));
    const wm_module *module = wm_compiler_module(compiler);
    Reader sections[SECTION_ID_COUNT] = {0};
    find_sections(wm_module_binary(module), sections);
    Instance *instance = instance_new(engine, store, compiler, sections);
    instance->older = engine->instances;
    engine->instances = instance;

    Handles handles = {
        allocate(wm_module_import_count(module), sizeof(wm_extern *)),
        allocate(instance->counts[WM_EXTERN_TABLE], sizeof(wm_table *)),
        allocate(instance->counts[WM_EXTERN_MEMORY], sizeof(wm_memory *)),
        allocate(instance->counts[WM_EXTERN_GLOBAL], sizeof(wm_global *)),
    };
    wm_error *error = attach(instance, linker, &handles);
    free(handles.imports);
    free(handles.tables);
    free(handles.memories);
    free(handles.globals);
    TRY(error);

    find_state(instance);
    find_functions(instance, sections[SECTION_CODE]);
    TRY(initialize(instance, sections));
    if (sections[SECTION_START].next != NULL) {
        wm_func *start = instance->functions[read_u32(&sections[SECTION_START])].handle;
        TRY(wm_instance_call(instance->handle, start, NULL));
    }
    *handle = instance->handle;
    return NULL;
}

void instances_free(Engine *engine) {
    while (engine->instances != NULL) {
        Instance *instance = engine->instances;
        engine->instances = instance->older;
        instance_free(instance);
    }
}
