// Writes the source's variables of one scope, each with a location list for the machine code.
//
// The module tells where a variable is at each wasm instruction, and each step of the code stands
// for one of those. So a run of steps with the same expression is translated, and is cut wherever a
// local that the expression reads changes its place.
#include "emit/debug/source.h"
#include "wasm/support/sort.h"

enum {
    VARIABLE_SIZE = 8 // about, without its name and list
};

typedef struct ListWriter {
    UnitWriter *unit;
    Translation translation;
    Bytes expression;      // that holds everywhere
    const Attribute *list; // or else
    CodeRange pending;     // not yet written, since the next may continue it
    Output *pending_location;
    Output *location;
} ListWriter;

// What the module says of the variable at one step.
typedef struct Whereabouts {
    Bytes expression;
    bool is_in_prologue;
} Whereabouts;

static Whereabouts whereabouts_at(const ListWriter *writer, const CodeStep *step) {
    const SourceProgram *source = &writer->unit->context->source;
    const Scope *scopes = writer->unit->description->scopes.items;
    const Scope *frame = writer->translation.frame;
    uint32_t offset = step->offset;
    for (const Scope *inner = &scopes[scopes[step->scope].frame]; inner != frame;
         inner = &scopes[scopes[inner->parent].frame]) {
        offset = inner->call;
    }
    Whereabouts found = {writer->expression,
                         offset < source_function(source, frame->function).prologue_end};
    if (writer->list->size != 0) {
        const SourceRange *ranges = source->tree.ranges.items + writer->list->number;
        uint32_t before = count_starts_up_to(ranges, writer->list->size, sizeof *ranges, offset);
        if (before != 0 && offset < ranges[before - 1].end) {
            found.expression = ranges[before - 1].expression;
        }
    }
    return found;
}

static void flush(ListWriter *writer) {
    const ByteVector *location = &writer->pending_location->bytes;
    if (location->count != 0 && can_afford_bytes(writer->unit, location->count + OFFSET_SIZE)) {
        put_location(&writer->unit->lists, writer->pending,
                     (Bytes){location->items, location->count});
    }
}

static void add_location(ListWriter *writer, CodeRange code) {
    Output *location = writer->location;
    const ByteVector *pending = &writer->pending_location->bytes;
    if (code.start == writer->pending.end && pending->count == location->bytes.count &&
        (pending->count == 0 ||
         memcmp(pending->items, location->bytes.items, pending->count) == 0)) {
        writer->pending.end = code.end;
        return;
    }
    flush(writer);
    writer->pending = code;
    writer->location = writer->pending_location;
    writer->pending_location = location;
}

static void add_run(ListWriter *writer, CodeRange run, Whereabouts whereabouts) {
    Translation *translation = &writer->translation;
    translation->is_in_prologue = whereabouts.is_in_prologue;
    for (; run.start < run.end && writer->unit->source_budget > 0;
         run.start = translation->code.end) {
        translation->code = run;
        translate_location(translation, whereabouts.expression, writer->location);
        writer->unit->source_budget -=
            (int64_t)MIN(whereabouts.expression.size, LONGEST_EXPRESSION);
        add_location(writer, translation->code);
    }
}

static void add_code(ListWriter *writer, CodeRange code) {
    const Description *description = writer->unit->description;
    if (writer->expression.size == 0 && writer->list->size == 0) {
        translate_constant(&writer->translation, writer->location);
        add_location(writer, code);
        return;
    }
    const CodeStep *steps = description->steps.items;
    CodeRange run = {code.start, code.start};
    Whereabouts current = {0};
    uint32_t before =
        count_starts_up_to(steps, description->steps.count, sizeof *steps, code.start);
    for (uint32_t index = MAX(before, 1) - 1;
         index < description->steps.count && steps[index].code.start < code.end; index++) {
        Whereabouts next = whereabouts_at(writer, &steps[index]);
        if (next.expression.data != current.expression.data ||
            next.is_in_prologue != current.is_in_prologue) {
            add_run(writer, run, current);
            run.start = steps[index].code.start;
            current = next;
        }
        run.end = steps[index].code.end;
        writer->unit->source_budget--;
    }
    add_run(writer, run, current);
}

static void put_source_variable(UnitWriter *unit, const Scope *scope, EntryId id) {
    const EntryTree *tree = &unit->context->source.tree;
    DwarfTag tag = dwarf_tag(tree, id);
    if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter)) {
        return;
    }
    Name name = dwarf_name(tree, id);
    if (name.size == 0 || dwarf_number(tree, id, DW_AT_declaration) != 0 ||
        !can_afford_bytes(unit, name.size + VARIABLE_SIZE)) {
        return;
    }
    ListWriter writer = {
        .unit = unit,
        .translation = {unit->context,
                        id,
                        shown_type(unit->context, id),
                        unit,
                        &unit->description->scopes.items[scope->frame],
                        false,
                        {0}},
        .expression = dwarf_bytes(tree, id, DW_AT_location, VALUE_BLOCK),
        .list = dwarf_attribute(tree, id, DW_AT_location, VALUE_RANGES),
        .pending_location = &unit->scratch[0],
        .location = &unit->scratch[1],
    };
    writer.pending_location->bytes.count = 0;
    uint32_t start = unit->lists.bytes.count;
    for (uint32_t index = 0; index < scope->ranges.count && unit->source_budget-- > 0; index++) {
        add_code(&writer, scope->ranges.items[index]);
    }
    flush(&writer);
    uint32_t list = end_location_list(unit, start);
    Output *output = &unit->sections[DEBUG_INFO];
    begin_variable(output, tag == DW_TAG_formal_parameter, list);
    put_source_name(output, name);
    end_variable(output, offset_of_type(unit->context, writer.translation.type.index), list);
}

static bool declares(UnitWriter *writer, EntryId scope, Name name) {
    const EntryTree *tree = &writer->context->source.tree;
    FOR_EACH_CHILD(child, tree, scope) {
        if (writer->source_budget-- <= 0 || name_compare(dwarf_name(tree, child), name) == 0) {
            return true;
        }
    }
    return false;
}

// A debugger looks for a global in the file of the function itself. So an inlined call from another
// file lists those of its own that could be mistaken.
static void put_namesakes(UnitWriter *writer, const Scope *scope, EntryId function) {
    const EntryTree *tree = &writer->context->source.tree;
    const IndexVector *namesakes = &writer->context->namesakes;
    const SourceUnit *unit = dwarf_unit(tree, function);
    if (dwarf_tag(tree, function) != DW_TAG_subprogram ||
        unit == dwarf_unit(tree, writer->description->scopes.items[0].source)) {
        return;
    }
    for (uint32_t index =
             count_starts_up_to(namesakes->items, namesakes->count, sizeof(EntryId), unit->root);
         index < namesakes->count && dwarf_unit(tree, namesakes->items[index]) == unit &&
         writer->source_budget-- > 0;
         index++) {
        if (!declares(writer, function, dwarf_name(tree, namesakes->items[index]))) {
            put_source_variable(writer, scope, namesakes->items[index]);
        }
    }
}

// An instance leaves out the variables of its function that have no code, and the static ones. They
// must still hide those of outer scopes, and parameters must keep their order.
void put_source_variables(UnitWriter *writer, const Scope *scope) {
    const EntryTree *tree = &writer->context->source.tree;
    EntryId origin = dwarf_reference(tree, scope->source, DW_AT_abstract_origin);
    put_namesakes(writer, scope, origin != 0 ? origin : scope->source);
    FOR_EACH_CHILD(declared, tree, origin) {
        EntryId instance = declared;
        DwarfTag tag = dwarf_tag(tree, declared);
        if (writer->source_budget-- <= 0) {
            return;
        }
        if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) {
            continue;
        }
        FOR_EACH_CHILD(child, tree, scope->source) {
            writer->source_budget--;
            if (dwarf_reference(tree, child, DW_AT_abstract_origin) == declared) {
                instance = child;
                break;
            }
        }
        put_source_variable(writer, scope, instance);
    }
    FOR_EACH_CHILD(child, tree, scope->source) {
        if (writer->source_budget-- <= 0) {
            return;
        }
        EntryId declared = dwarf_reference(tree, child, DW_AT_abstract_origin);
        if (origin == 0 || tree->entries.items[declared].parent != origin) {
            put_source_variable(writer, scope, child);
        }
    }
}
