// Puts finished definitions where they belong: in the sections of a component, or among the
// declarations of a type.
//
// All scopes share two outputs, which they use as stacks. So memory does not grow with nesting.

#include "decode/component/text/translator.h"

void descend(ComponentTranslator *translator) {
    if (++translator->depth > MAX_TEXT_NESTING) {
        error_raise_at(translator->parser.arena->error, ERROR_LIMIT,
                       next_offset(&translator->parser),
                       "components and types are nested more than %d deep", MAX_TEXT_NESTING);
    }
}

void ascend(ComponentTranslator *translator) {
    translator->depth--;
}

static Mark end_of(const Output *output) {
    return (Mark){output->bytes.count, output->mappings.count};
}

static void move_tail(Output *from, Mark start, Output *to) {
    for (uint32_t index = start.mapping; index < from->mappings.count; index++) {
        WatMapping mapping = from->mappings.items[index];
        mapping.binary_offset += to->bytes.count - start.byte;
        VECTOR_PUSH(to->arena, &to->mappings, mapping);
    }
    put_bytes(to, output_from(from, start.byte));
    from->bytes.count = start.byte;
    from->mappings.count = start.mapping;
}

static void close_section(ComponentTranslator *translator) {
    Scope *scope = translator->scope;
    if (scope->entry_count != 0) {
        insert_unsigned(&translator->done, scope->start.byte, scope->entry_count);
        insert_size(&translator->done, scope->start.byte);
        scope->entry_count = 0;
    }
}

uint32_t begin_section(ComponentTranslator *translator, Part part) {
    close_section(translator);
    put_byte(&translator->done, part);
    return translator->done.bytes.count;
}

void enter_scope(ComponentTranslator *translator, Scope *scope, ScopeKind kind, Name name) {
    descend(translator);
    *scope = (Scope){.outer = translator->scope,
                     .kind = kind,
                     .name = name,
                     .number = translator->scope_count++,
                     .start = end_of(&translator->done)};
    translator->scope = scope;
}

void leave_scope(ComponentTranslator *translator) {
    Scope *scope = translator->scope;
    if (scope->kind == IN_COMPONENT) {
        close_section(translator);
    } else {
        put_unsigned(&translator->pending, scope->entry_count);
        move_tail(&translator->done, scope->start, &translator->pending);
    }
    translator->scope = scope->outer;
    ascend(translator);
}

Mark begin_definition(ComponentTranslator *translator) {
    Mark start = end_of(&translator->pending);
    put_origin(&translator->pending, next_offset(&translator->parser));
    return start;
}

static uint8_t declaration_code(ScopeKind kind, Part part) {
    static const uint8_t in_module[] = {
        [PART_IMPORT] = 0, [PART_CORE_TYPE] = 1, [PART_ALIAS] = 2, [PART_EXPORT] = 3};
    static const uint8_t in_others[] = {
        [PART_CORE_TYPE] = 0, [PART_TYPE] = 1,   [PART_ALIAS] = 2,
        [PART_IMPORT] = 3,    [PART_EXPORT] = 4,
    };
    return kind == IN_MODULE_TYPE ? in_module[part] : in_others[part];
}

void end_definition(ComponentTranslator *translator, Mark start, Part part) {
    Scope *scope = translator->scope;
    Output *done = &translator->done;
    if (scope->kind != IN_COMPONENT) {
        put_origin(done, translator->pending.mappings.items[start.mapping].text_offset);
        put_byte(done, declaration_code(scope->kind, part));
    } else if (scope->entry_count == 0 || scope->part != part) {
        begin_section(translator, part);
        scope->start = end_of(done);
        scope->part = part;
    }
    move_tail(&translator->pending, start, done);
    scope->entry_count++;
}

uint32_t end_entry(ComponentTranslator *translator, Mark start, Part part, Sort sort) {
    end_definition(translator, start, part);
    return translator->scope->counts[sort]++;
}
