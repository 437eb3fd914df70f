// Escapes and demangles names.
#include "wasm/names.h"

size_t control_length(const uint8_t *text, size_t size) {
    if (text[0] < ' ' || text[0] == 0x7f || text[0] == '\\' || text[0] == '"') {
        return 1;
    }
    if (size >= 2 && text[0] == 0xc2 && text[1] < 0xa0) {
        return 2;
    }
    bool is_direction_mark = size >= 3 && text[0] == 0xe2 &&
                             ((text[1] == 0x80 && text[2] >= 0xa8 && text[2] <= 0xae) ||
                              (text[1] == 0x81 && text[2] >= 0xa6 && text[2] <= 0xa9));
    return is_direction_mark ? 3 : 0;
}

void print_escaped(Text *text, Name name) {
    size_t offset = 0;
    while (offset < name.size) {
        size_t start = offset;
        size_t escaped = 0;
        while (offset < name.size &&
               (escaped = control_length(name.data + offset, name.size - offset)) == 0) {
            offset++;
        }
        text_append(text, name.data + start, offset - start);
        for (; escaped > 0; escaped--) {
            text_print(text, "\\%02x", name.data[offset++]);
        }
    }
}

Name demangle(Demangler *demangler, Name name, DemangledName *room) {
    static const char ellipsis[] = "...";
    char mangled[LONGEST_MANGLED_NAME + 1];
    if (demangler == NULL || name.size == 0 || name.size > LONGEST_MANGLED_NAME ||
        memchr(name.data, '\0', name.size) != NULL) {
        return name;
    }
    memcpy(mangled, name.data, name.size);
    mangled[name.size] = '\0';
    size_t length = demangler(mangled, room->text, sizeof room->text);
    if (length >= sizeof room->text) {
        length = sizeof room->text - sizeof ellipsis;
        while (length > 0 && (room->text[length] & 0xc0) == 0x80) {
            length--;
        }
        memcpy(room->text + length, ellipsis, sizeof ellipsis);
        length += strlen(ellipsis);
    }
    return length == 0 ? name : (Name){(const uint8_t *)room->text, length};
}

void print_function_name(Text *text, const Module *module, uint32_t function,
                         Demangler *demangler) {
    DemangledName room;
    Name name = demangle(demangler, module_function_name(module, function), &room);
    if (name.size == 0) {
        text_print(text, "func%u", function);
    } else {
        print_escaped(text, name);
    }
}
