// Sequences of instructions, flat and folded, with their blocks and labels.
//
// Nesting lives on a stack of frames, not on the C stack. A folded instruction is encoded when it
// opens, and waits in `pending` until its operands have been written.

#include "decode/text/translator.h"

typedef enum FrameKind {
    FRAME_FLAT_BLOCK,   // block ... end
    FRAME_FOLDED_BLOCK, // (block ...)
    FRAME_OPERANDS,     // (i32.add ...)
    FRAME_CONDITION,    // (if ..., before (then
    FRAME_CLAUSES,      // a folded if or try, between its clauses
    FRAME_CLAUSE,       // (then ...), (else ...), (do ...), (catch ...)
} FrameKind;

typedef enum Hint {
    HINT_UNLIKELY,
    HINT_LIKELY,
    HINT_NONE,
} Hint;

struct Frame {
    FrameKind kind;
    Opcode opcode; // in a block, the one that began its current part
    Hint hint;
    uint32_t text_offset;
    uint32_t pending_start;
    uint32_t label_cursor; // the token where a block's names are
};

static bool opens_block(Opcode opcode) {
    uint8_t immediate = opcode_info(opcode)->immediate;
    return immediate == IMMEDIATE_BLOCK || immediate == IMMEDIATE_TRY_TABLE;
}

static bool ends_part(Opcode opcode) {
    return opcode == OPCODE_END || opcode == OPCODE_ELSE || opcode == OPCODE_CATCH ||
           opcode == OPCODE_CATCH_ALL || opcode == OPCODE_DELEGATE;
}

static bool may_end_part(Opcode part, Opcode next) {
    switch (next) {
    case OPCODE_ELSE:
        return part == OPCODE_IF;
    case OPCODE_CATCH:
    case OPCODE_CATCH_ALL:
        return part == OPCODE_TRY || part == OPCODE_CATCH;
    case OPCODE_DELEGATE:
        return part == OPCODE_TRY;
    default:
        return next == OPCODE_END;
    }
}

static void push_frame(Translator *translator, FrameKind kind, Frame frame) {
    frame.kind = kind;
    VECTOR_PUSH(translator->parser.arena, &translator->frames, frame);
}

static Hint take_hint(Translator *translator) {
    Parser *parser = &translator->parser;
    uint32_t offset = next_offset(parser);
    if (translator->function == NO_INDEX || !take_token(parser, TOKEN_AT_BRANCH_HINT)) {
        return HINT_NONE;
    }
    Bytes value = take_strings(parser);
    need_close(parser);
    if (value.size != 1 || value.data[0] > HINT_LIKELY) {
        PARSE_ERROR(parser, offset,
                    "@" BRANCH_HINT_SECTION " annotation: expected \"\\00\" or \"\\01\"");
    }
    if (at_token(parser, TOKEN_AT_BRANCH_HINT)) {
        PARSE_ERROR(parser, next_offset(parser),
                    "@" BRANCH_HINT_SECTION " annotation: duplicate annotation");
    }
    return (Hint)value.data[0];
}

// Records what is known about the instruction that is written next.
static void mark_instruction(Translator *translator, const Frame *frame) {
    put_origin(translator->out, frame->text_offset);
    if (frame->hint != HINT_NONE) {
        Section *hints = &translator->function_hints;
        uint8_t value = (uint8_t)frame->hint;
        put_unsigned(&hints->contents, translator->out->bytes.count - translator->body_start);
        put_sized(&hints->contents, (Bytes){&value, 1});
        hints->count++;
    }
}

static void defer_instruction(Translator *translator, FrameKind kind, Frame frame) {
    Output *output = translator->out;
    frame.pending_start = translator->pending.bytes.count;
    translator->out = &translator->pending;
    translate_instruction(translator, frame.opcode);
    translator->out = output;
    push_frame(translator, kind, frame);
}

static void put_deferred(Translator *translator, const Frame *frame) {
    mark_instruction(translator, frame);
    put_bytes(translator->out, output_from(&translator->pending, frame->pending_start));
    translator->pending.bytes.count = frame->pending_start;
}

// The name section numbers labels in the order of the binary format, where a folded `if` follows
// the blocks in its condition. So a label is skipped at first, and read when its block begins.
static void enter_block(Translator *translator, const Frame *frame) {
    Parser *parser = &translator->parser;
    uint32_t cursor = parser->cursor;
    parser->cursor = frame->label_cursor;
    uint32_t index = translator->next_index[SPACE_LABEL]++;
    push_label(translator, take_names(translator, SPACE_LABEL, translator->function, index).name);
    parser->cursor = cursor;
}

static void open_block(Translator *translator, Frame frame, bool is_folded) {
    frame.label_cursor = translator->parser.cursor;
    skip_names(&translator->parser);
    if (is_folded && frame.opcode == OPCODE_IF) {
        defer_instruction(translator, FRAME_CONDITION, frame);
        return;
    }
    mark_instruction(translator, &frame);
    translate_instruction(translator, frame.opcode);
    enter_block(translator, &frame);
    if (is_folded && frame.opcode == OPCODE_TRY) {
        need_form(&translator->parser, "do");
        push_frame(translator, FRAME_CLAUSES, frame);
        push_frame(translator, FRAME_CLAUSE, frame);
    } else {
        push_frame(translator, is_folded ? FRAME_FOLDED_BLOCK : FRAME_FLAT_BLOCK, frame);
    }
}

// A flat block may repeat its label where each of its parts ends.
static void check_repeated_label(Translator *translator, Opcode opcode) {
    Parser *parser = &translator->parser;
    bool is_immediate = opcode == OPCODE_DELEGATE || opcode == OPCODE_CATCH;
    if (!at_token(parser, TOKEN_ID) || (is_immediate && !is_index_at(parser, 1))) {
        return;
    }
    Identifier identifier = take_identifier(parser);
    if (name_compare(identifier.name, VECTOR_LAST(&translator->labels).name) != 0) {
        PARSE_ERROR(parser, identifier.offset, "mismatching label %s",
                    spelling_at(parser, identifier.offset));
    }
}

// Ends the current part of the innermost block. Gives whether that ends the block too.
static bool end_part(Translator *translator, Opcode opcode, uint32_t text_offset) {
    bool ends_block = opcode == OPCODE_END || opcode == OPCODE_DELEGATE;
    VECTOR_LAST(&translator->frames).opcode = opcode;
    if (ends_block) {
        pop_label(translator);
        translator->frames.count--;
    }
    put_origin(translator->out, text_offset);
    translate_instruction(translator, opcode);
    return ends_block;
}

static bool may_end_flat_part(const Translator *translator, Opcode opcode) {
    if (translator->frames.count == 0) {
        return false;
    }
    const Frame *block = &VECTOR_LAST(&translator->frames);
    return block->kind == FRAME_FLAT_BLOCK && may_end_part(block->opcode, opcode);
}

static void read_instruction(Translator *translator, bool must_be_folded) {
    Parser *parser = &translator->parser;
    Frame frame = {.hint = take_hint(translator)};
    uint32_t start = parser->cursor;
    bool is_folded = take_token(parser, TOKEN_OPEN);
    if (must_be_folded && !is_folded) {
        unexpected_token(parser, "a folded instruction or \")\"");
    }
    frame.text_offset = next_offset(parser);
    frame.opcode = need_mnemonic(translator);
    if (frame.hint != HINT_NONE && frame.opcode != OPCODE_IF && frame.opcode != OPCODE_BR_IF) {
        error_raise_at(parser->arena->error, ERROR_INVALID, frame.text_offset,
                       "@" BRANCH_HINT_SECTION " annotation: invalid target, expected if or br_if");
    }
    if (opens_block(frame.opcode)) {
        open_block(translator, frame, is_folded);
    } else if (ends_part(frame.opcode)) {
        if (is_folded || !may_end_flat_part(translator, frame.opcode)) {
            parser->cursor = start;
            unexpected_token(parser, "an instruction");
        }
        check_repeated_label(translator, frame.opcode);
        end_part(translator, frame.opcode, frame.text_offset);
    } else if (is_folded) {
        defer_instruction(translator, FRAME_OPERANDS, frame);
    } else {
        mark_instruction(translator, &frame);
        translate_instruction(translator, frame.opcode);
    }
}

static void open_then_clause(Translator *translator) {
    Frame *frame = &VECTOR_LAST(&translator->frames);
    put_deferred(translator, frame);
    enter_block(translator, frame);
    frame->kind = FRAME_CLAUSES;
    push_frame(translator, FRAME_CLAUSE, *frame);
}

static void read_later_clause(Translator *translator) {
    static const Opcode clauses[] = {OPCODE_ELSE, OPCODE_CATCH, OPCODE_CATCH_ALL, OPCODE_DELEGATE};
    Parser *parser = &translator->parser;
    Frame frame = VECTOR_LAST(&translator->frames);
    uint32_t offset = next_offset(parser);
    for (size_t index = 0; index < COUNT_OF(clauses); index++) {
        Opcode opcode = clauses[index];
        if (!may_end_part(frame.opcode, opcode) ||
            !take_form(parser, opcode_info(opcode)->mnemonic)) {
            continue;
        }
        if (end_part(translator, opcode, offset)) {
            need_close(parser);
            need_close(parser);
        } else {
            push_frame(translator, FRAME_CLAUSE, frame);
        }
        return;
    }
    unexpected_token(parser, frame.opcode == OPCODE_IF ? "\"(else\" or \")\"" : "\")\"");
}

static void close_frame(Translator *translator) {
    Parser *parser = &translator->parser;
    switch (VECTOR_LAST(&translator->frames).kind) {
    case FRAME_FLAT_BLOCK:
        unexpected_token(parser, "\"end\"");
    case FRAME_CONDITION:
        unexpected_token(parser, "\"(then\"");
    case FRAME_FOLDED_BLOCK:
    case FRAME_CLAUSES:
        end_part(translator, OPCODE_END, next_offset(parser));
        break;
    case FRAME_OPERANDS:
        put_deferred(translator, &VECTOR_POP(&translator->frames));
        break;
    case FRAME_CLAUSE:
        translator->frames.count--;
        break;
    }
    need_close(parser);
}

// One instruction, and all that is nested in it.
static void read_nest(Translator *translator, bool must_be_folded) {
    read_instruction(translator, must_be_folded);
    while (translator->frames.count != 0) {
        FrameKind kind = VECTOR_LAST(&translator->frames).kind;
        if (at_token(&translator->parser, TOKEN_CLOSE)) {
            close_frame(translator);
        } else if (kind == FRAME_CLAUSES) {
            read_later_clause(translator);
        } else if (kind == FRAME_CONDITION && take_form(&translator->parser, "then")) {
            open_then_clause(translator);
        } else {
            read_instruction(translator, kind == FRAME_OPERANDS || kind == FRAME_CONDITION);
        }
    }
}

void translate_expression(Translator *translator) {
    while (!at_token(&translator->parser, TOKEN_CLOSE)) {
        read_nest(translator, false);
    }
    put_origin(translator->out, next_offset(&translator->parser));
    put_opcode(translator->out, OPCODE_END);
}

void translate_folded_expression(Translator *translator) {
    read_nest(translator, true);
    put_opcode(translator->out, OPCODE_END);
}
