// The text format of components, translated to the binary format.
//
// The rules of decode/text/text.h hold here too. The result is a WatModule, so that the functions
// there place an error of the decoder in the source.
#pragma once

#include "decode/text/script.h"
#include "decode/text/text.h"

// Whether the first form of the text starts with `component`. It reads no further, and needs no
// arena.
bool is_component_text(Bytes source);

// Translates `(component ...)`. An error's offset is a place in `source`.
WatModule component_translate(Arena *arena, Bytes source);

// Like script_translate, for a subject that is a component.
WatModule component_translate_subject(Arena *arena, const ScriptSubject *subject);
