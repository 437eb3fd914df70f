// Instances and core instances: those that instantiate, and those that bundle exports.

#include "decode/component/text/translator.h"

enum {
    INSTANCE_INSTANTIATE = 0x00,
    INSTANCE_BUNDLE = 0x01,
};

static uint32_t end_instance(ComponentTranslator *translator, Mark start, bool is_core) {
    return is_core ? end_entry(translator, start, PART_CORE_INSTANCE, SORT_CORE_INSTANCE)
                   : end_entry(translator, start, PART_INSTANCE, SORT_INSTANCE);
}

static uint32_t define_bundle(ComponentTranslator *translator, bool is_core) {
    Parser *parser = &translator->parser;
    Output *output = &translator->pending;
    Mark start = begin_definition(translator);
    put_byte(output, INSTANCE_BUNDLE);
    uint32_t count_offset = output->bytes.count;
    uint32_t count = 0;
    for (; take_form(parser, "export"); count++) {
        put_origin(output, next_offset(parser));
        if (is_core) {
            put_sized(output, need_name(parser));
        } else {
            translate_extern_name(translator);
        }
        translate_sorted_index(translator, is_core);
        need_close(parser);
    }
    insert_unsigned(output, count_offset, count);
    return end_instance(translator, start, is_core);
}

// What follows `(with`.
static void translate_argument(ComponentTranslator *translator, bool is_core) {
    Parser *parser = &translator->parser;
    Output *output = &translator->pending;
    put_origin(output, next_offset(parser));
    put_sized(output, need_name(parser));
    if (!is_core && !at_form(parser, "instance")) {
        translate_sorted_index(translator, false);
        return;
    }
    need_form(parser, "instance");
    Sort sort = is_core ? SORT_CORE_INSTANCE : SORT_INSTANCE;
    put_sort(output, sort, is_core);
    put_unsigned(output, is_index_at(parser, 0) ? need_path(translator, sort)
                                                : define_bundle(translator, is_core));
    need_close(parser);
}

uint32_t define_instance(ComponentTranslator *translator, bool is_core) {
    Parser *parser = &translator->parser;
    Output *output = &translator->pending;
    if (!take_form(parser, "instantiate")) {
        return define_bundle(translator, is_core);
    }
    Mark start = begin_definition(translator);
    put_byte(output, INSTANCE_INSTANTIATE);
    put_unsigned(output, need_reference(translator, is_core ? SORT_CORE_MODULE : SORT_COMPONENT));
    uint32_t count_offset = output->bytes.count;
    uint32_t count = 0;
    for (; take_form(parser, "with"); count++) {
        translate_argument(translator, is_core);
        need_close(parser);
    }
    insert_unsigned(output, count_offset, count);
    need_close(parser);
    return end_instance(translator, start, is_core);
}
