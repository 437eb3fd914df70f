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

Description describe_outline(const Module *module, uint32_t function, Outline *outline,
                             const FunctionCode *code) {
    Arena *arena = outline->arena;
    SsaFunction *ssa = ARENA_ARRAY(arena, SsaFunction, 1);
    *ssa = (SsaFunction){.index = function, .notes = &outline->notes};
    Description description = {.arena = arena, .module = module, .ssa = ssa, .code = code};
    CodeStep *steps = outline->steps.items;
    description.steps.items = steps;
    description.steps.count = outline->steps.count;
    description.body_step =
        outline->steps.count > 1 && steps[0].position == module->functions[function].body_offset;
    for (VariableId id = 0; id < outline->notes.variables.count; id++) {
        uint32_t offset =
            code->frame.locals_offset + outline->notes.variables.items[id].frame_offset;
        VariableRange range = {
            .code = {steps[description.body_step].code.start, code->instructions_size},
            .variable = id,
            .places = {{PLACE_STACK, offset}},
        };
        VECTOR_PUSH(arena, &description.ranges, range);
    }
    find_scopes(&description);
    return description;
}
