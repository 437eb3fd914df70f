// The script format of the specification's tests (.wast), read one command at a time.
//
// Every function allocates only from the arena it is given and raises on that arena's error, with
// an offset into the script.
#pragma once

#include "decode/text/parser.h"
#include "decode/text/text.h"

typedef enum ScriptValueKind {
    SCRIPT_I32,
    SCRIPT_I64,
    SCRIPT_F32,
    SCRIPT_F64,
    SCRIPT_V128,
    SCRIPT_NULL,            // (ref.null), or with `heap` one of that heap's hierarchy
    SCRIPT_HOST,            // (ref.extern 1) or (ref.host 1), told apart by `heap`
    SCRIPT_REFERENCE,       // (ref.struct) and the like: any reference to `heap`
    SCRIPT_COMPONENT_VALUE, // one that only a component has; see `form`
} ScriptValueKind;

typedef enum ScriptLanePattern {
    LANE_EXACT,
    LANE_CANONICAL_NAN,
    LANE_ARITHMETIC_NAN,
} ScriptLanePattern;

enum {
    SCRIPT_MAX_LANES = 16
};

// An argument, or a pattern for a result. A scalar, or the number of a host value, is one lane.
typedef struct ScriptValue {
    ScriptValueKind kind;
    uint8_t heap; // a TypeCode, or zero
    LaneShape shape;
    uint8_t lane_count;
    uint8_t patterns[SCRIPT_MAX_LANES]; // ScriptLanePattern
    uint64_t lanes[SCRIPT_MAX_LANES];
    Parser form; // at its opening parenthesis, for a reader that knows its component type
} ScriptValue;

typedef VECTOR(ScriptValue) ScriptValues;

typedef struct ScriptResult {
    ScriptValues alternatives; // several only with `either`
    Bytes text;                // as it is written
} ScriptResult;

typedef enum ScriptSubjectKind {
    SUBJECT_NONE,
    SUBJECT_MODULE,     // defines a module and instantiates it
    SUBJECT_DEFINITION, // only defines it
    SUBJECT_INSTANCE,   // instantiates the definition named `target`
    SUBJECT_INVOKE,
    SUBJECT_GET,
} ScriptSubjectKind;

typedef enum ScriptModuleForm {
    MODULE_TEXT,   // the script from `offset` up to the end of `contents`
    MODULE_QUOTE,  // text that strings spell
    MODULE_BINARY, // bytes that strings spell
} ScriptModuleForm;

// What a command runs. An empty `$name` means the latest module or instance.
typedef struct ScriptSubject {
    ScriptSubjectKind kind;
    bool is_component; // and not a module, for the three kinds that are no action
    uint32_t offset;
    Name name;   // given to a module or an instance
    Name target; // the instance of an action, or the definition of an instance
    ScriptModuleForm form;
    Bytes contents;
    Name export_name;
    ScriptValues arguments;
} ScriptSubject;

typedef enum ScriptCommandKind {
    COMMAND_END,      // the script has no more
    COMMAND_RUN,      // a module or an action
    COMMAND_REGISTER, // offers the instance `subject.target` for import under the name `text`
    COMMAND_THREAD,   // runs `body` on a new thread, which is named `subject.name`
    COMMAND_WAIT,     // for the thread `subject.target`
    COMMAND_ASSERT_RETURN,
    COMMAND_ASSERT_TRAP,
    COMMAND_ASSERT_EXHAUSTION,
    COMMAND_ASSERT_EXCEPTION,
    COMMAND_ASSERT_MALFORMED,
    COMMAND_ASSERT_INVALID,
    COMMAND_ASSERT_UNLINKABLE,
} ScriptCommandKind;

typedef struct Script {
    Bytes source;
    size_t offset; // of the next command
} Script;

typedef struct ScriptCommand {
    ScriptCommandKind kind;
    uint32_t offset;
    ScriptSubject subject;
    Bytes text; // the expected message, or the name to register
    VECTOR(ScriptResult) results;
    Script body;         // its source is the start of the outer one's
    VECTOR(Name) shared; // the instances that the thread may name
} ScriptCommand;

Script script_open(Bytes source);

// After an error the script goes on at the next command, or is at its end if that cannot be found.
void script_read(Arena *arena, Script *script, ScriptCommand *command);

// The assertions in text that need not be well formed, but for one that is its first form.
size_t script_count_later_assertions(Bytes text);

// The binary form of a subject that is a module. The offsets of errors and mappings are into its
// `contents`.
WatModule script_translate(Arena *arena, const ScriptSubject *subject);
