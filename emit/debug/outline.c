// Describes code without tracking values: its lines, and the locals that stay in the frame.
//
// The cost is linear in the code. It serves the plain path, and a function whose full description
// is over its budget.
#include "emit/debug/description.h"

void outline_add(Outline *outline, const MachineFunction *function, const FunctionCode *code,
                 uint32_t start) {
    for (uint32_t index = 0; index < code->origin_count; index++) {
        const CodeOrigin *origin = &code->origins[index];
        uint32_t position =
            outermost_offset(function->ssa->inlined_calls,
                             function->instructions.items[origin->instruction].position);
        if (outline->steps.count == 0 || VECTOR_LAST(&outline->steps).position != position) {
            VECTOR_PUSH(outline->arena, &outline->steps,
                        (CodeStep){.code.start = start + origin->offset, .position = position});
        }
    }
}

void describe_outline(Description *description, uint32_t function, Outline *outline) {
    Arena *arena = outline->arena;
    const FunctionCode *code = description->code;
    SsaFunction *ssa = ARENA_ARRAY(arena, SsaFunction, 1);
    *ssa = (SsaFunction){.index = function, .notes = &outline->notes};
    CodeStep *steps = outline->steps.items;
    uint32_t count = outline->steps.count;
    description->ssa = ssa;
    description->steps.items = steps;
    description->steps.count = count;
    for (uint32_t index = 0; index < count; index++) {
        steps[index].code.end =
            index + 1 < count ? steps[index + 1].code.start : code->instructions_size;
    }
    uint32_t body =
        count > 1 && steps[0].position == description->module->functions[function].body_offset;
    for (VariableId id = 0; id < outline->notes.variables.count; id++) {
        uint32_t offset =
            code->frame.locals_offset + outline->notes.variables.items[id].frame_offset;
        VariableRange range = {
            .code = {steps[body].code.start, code->instructions_size},
            .variable = id,
            .places = {{PLACE_STACK, offset}},
        };
        VECTOR_PUSH(arena, &description->ranges, range);
    }
    uint32_t prologue_end = source_function(description->source, function).prologue_end;
    while (body + 1 < count && steps[body].position < prologue_end) {
        body++;
    }
    description->body_step = body;
    find_scopes(description);
}
