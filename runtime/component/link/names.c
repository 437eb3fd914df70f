#include "runtime/component/link/names.h"

#include <ctype.h>
#include <string.h>

static Name up_to(Name name, char separator) {
    const uint8_t *place = name.size == 0 ? NULL : memchr(name.data, separator, name.size);
    return (Name){name.data, place == NULL ? name.size : (size_t)(place - name.data)};
}

// An empty name may have no address.
static Name after(Name name, size_t size) {
    return size == 0 ? name : (Name){name.data + size, name.size - size};
}

Name interface_base(Name interface) {
    return up_to(interface, '@');
}

// Toolchains shipped with the last candidate of WASI 0.3.0, so the release serves it.
static Name without_candidate(Name interface) {
    static const char package[] = "wasi:";
    Name base = interface_base(interface);
    bool is_candidate = base.size > strlen(package) &&
                        memcmp(base.data, package, strlen(package)) == 0 &&
                        name_equals(after(interface, base.size), "@0.3.0-rc-2026-03-15");
    return is_candidate ? (Name){interface.data, base.size + strlen("@0.3.0")} : interface;
}

// "a:b/c@1" for "a:b/c@1.2.3", and "a:b/c@0.2" for "a:b/c@0.2.6+build".
static Name canonical_name(Name interface) {
    Name name = up_to(without_candidate(interface), '+');
    size_t end = interface_base(name).size;
    if (end == name.size || memchr(name.data + end, '-', name.size - end) != NULL) {
        return name;
    }
    for (bool is_zero = true; is_zero && end < name.size;) {
        Name number = up_to(after(name, end + 1), '.');
        is_zero = name_equals(number, "0");
        end += 1 + number.size;
    }
    return (Name){name.data, end};
}

bool interfaces_are_compatible(Name left, Name right) {
    return name_compare(interface_base(left), interface_base(right)) == 0 &&
           name_compare(canonical_name(left), canonical_name(right)) == 0;
}

// Takes a separator and the digits after it, of which there is no leading zero.
static Name take_number(Name *rest) {
    size_t start = rest->size > 0 && (*rest->data == '@' || *rest->data == '.');
    size_t end = start;
    while (start > 0 && end < rest->size && isdigit(rest->data[end])) {
        end++;
    }
    Name number = after((Name){rest->data, end}, start);
    *rest = after(*rest, end);
    return number;
}

int compare_versions(Name left, Name right) {
    size_t base = interface_base(left).size;
    left = after(left, base);
    right = after(right, base);
    for (int place = 0; place < 3; place++) {
        Name first = take_number(&left);
        Name second = take_number(&right);
        int order = first.size != second.size
                        ? (first.size > second.size) - (first.size < second.size)
                        : name_compare(first, second);
        if (order != 0) {
            return order;
        }
    }
    return (left.size == 0) - (right.size == 0);
}
