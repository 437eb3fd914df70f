#include "decode/component/names.h"

enum {
    NAME_WITH_ATTRIBUTES = 2, // the two codes below it both mean a name with none
    VERSION_NUMBER_COUNT = 3,
};

enum {
    ATTRIBUTE_IMPLEMENTS,
    ATTRIBUTE_VERSION_SUFFIX,
    ATTRIBUTE_EXTERNAL_ID,
    ATTRIBUTE_COUNT,
};

// What is left to parse of a name.
typedef struct NameParser {
    ComponentDecoder *decoder;
    Name whole;
    Name rest;
    const char *noun; // of the whole, for a message
} NameParser;

#define REFUSE_NAME(parser, format, ...)                                                           \
    REFUSE((parser)->decoder, "`%s` is not a valid %s: " format, shown_name((parser)->whole).text, \
           (parser)->noun, __VA_ARGS__)

static bool is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_lower(uint8_t byte) {
    return byte >= 'a' && byte <= 'z';
}

static bool is_upper(uint8_t byte) {
    return byte >= 'A' && byte <= 'Z';
}

static bool is_one_of(uint8_t byte, const char *characters) {
    return byte != 0 && strchr(characters, byte) != NULL;
}

bool is_kebab_case(Name name) {
    if (name.size == 0 || is_digit(name.data[0])) {
        return false;
    }
    bool has_lower = false;
    bool has_upper = false;
    for (size_t index = 0; index < name.size; index++) {
        uint8_t byte = name.data[index];
        if (byte == '-' && index > 0 && index + 1 < name.size && name.data[index - 1] != '-') {
            has_lower = false;
            has_upper = false;
            continue;
        }
        has_lower |= is_lower(byte);
        has_upper |= is_upper(byte);
        if ((has_lower && has_upper) || !(is_lower(byte) || is_upper(byte) || is_digit(byte))) {
            return false;
        }
    }
    return true;
}

static Name take(NameParser *parser, size_t size) {
    Name taken = {parser->rest.data, size};
    parser->rest = (Name){taken.data + size, parser->rest.size - size};
    return taken;
}

static bool accept(NameParser *parser, const char *prefix) {
    size_t size = strlen(prefix);
    bool found = parser->rest.size >= size && memcmp(parser->rest.data, prefix, size) == 0;
    take(parser, found ? size : 0);
    return found;
}

static Name take_until(NameParser *parser, const char *stops) {
    size_t size = 0;
    while (size < parser->rest.size && !is_one_of(parser->rest.data[size], stops)) {
        size++;
    }
    return take(parser, size);
}

static Name take_label(NameParser *parser, const char *stops) {
    Name label = take_until(parser, stops);
    if (!is_kebab_case(label)) {
        REFUSE_NAME(parser, "`%s` is not in kebab case", shown_name(label).text);
    }
    return label;
}

static void take_lowercase_label(NameParser *parser, const char *stops) {
    Name label = take_label(parser, stops);
    for (size_t index = 0; index < label.size; index++) {
        if (is_upper(label.data[index])) {
            REFUSE_NAME(parser, "`%s` is not in lower case", shown_name(label).text);
        }
    }
}

static _Noreturn void raise_in_version(const NameParser *parser) {
    if (parser->rest.size == 0) {
        REFUSE_NAME(parser, "%s in its version", "unexpected end of input");
    }
    REFUSE_NAME(parser, "unexpected character '%s' in its version",
                shown_name((Name){parser->rest.data, 1}).text);
}

static size_t count_digits(Name text) {
    size_t count = 0;
    while (count < text.size && is_digit(text.data[count])) {
        count++;
    }
    return count;
}

static void check_no_leading_zero(const NameParser *parser, Name number) {
    if (number.size > 1 && number.data[0] == '0') {
        REFUSE_NAME(parser, "`%s` has a leading zero", shown_name(number).text);
    }
}

// The identifiers of a pre-release or of a build.
static void take_identifiers(NameParser *parser, bool is_prerelease) {
    do {
        size_t size = 0;
        for (; size < parser->rest.size; size++) {
            uint8_t byte = parser->rest.data[size];
            if (!is_digit(byte) && !is_lower(byte) && !is_upper(byte) && byte != '-') {
                break;
            }
        }
        if (size == 0) {
            REFUSE_NAME(parser, "%s in its version", "empty identifier segment");
        }
        Name identifier = take(parser, size);
        if (is_prerelease && count_digits(identifier) == size) {
            check_no_leading_zero(parser, identifier);
        }
    } while (accept(parser, "."));
}

// A canonical version ends with its first number that is not zero, or with its third.
static bool is_canonical_version(Name version) {
    NameParser parser = {.rest = version};
    unsigned zeros = 0;
    while (zeros + 1 < VERSION_NUMBER_COUNT && accept(&parser, "0.")) {
        zeros++;
    }
    Name last = parser.rest;
    return last.size > 0 && count_digits(last) == last.size &&
           (last.data[0] != '0' || (last.size == 1 && zeros + 1 == VERSION_NUMBER_COUNT));
}

static void parse_semantic_version(NameParser *parser) {
    if (parser->rest.size == 0) {
        REFUSE_NAME(parser, "its version is the %s", "empty string");
    }
    for (unsigned index = 0; index < VERSION_NUMBER_COUNT; index++) {
        if ((index > 0 && !accept(parser, ".")) || count_digits(parser->rest) == 0) {
            raise_in_version(parser);
        }
        check_no_leading_zero(parser, take(parser, count_digits(parser->rest)));
    }
    if (accept(parser, "-")) {
        take_identifiers(parser, true);
    }
    if (accept(parser, "+")) {
        take_identifiers(parser, false);
    }
    if (parser->rest.size > 0) {
        raise_in_version(parser);
    }
}

static void parse_interface(NameParser *parser, ExternName *name) {
    take_lowercase_label(parser, ":");
    accept(parser, ":");
    take_lowercase_label(parser, ":/@");
    if (!accept(parser, "/")) {
        REFUSE_NAME(parser, "expected `%c` after package name", '/');
    }
    take_label(parser, ":/@");
    if (accept(parser, "@")) {
        name->version = parser->rest;
        if (!is_canonical_version(name->version)) {
            parse_semantic_version(parser);
        }
    } else if (parser->rest.size > 0) {
        REFUSE_NAME(parser, "trailing characters found: `%s`", shown_name(parser->rest).text);
    }
}

static void parse_resource_and_function(NameParser *parser, ExternName *name) {
    if (memchr(parser->rest.data, '.', parser->rest.size) == NULL) {
        REFUSE_NAME(parser, "failed to find `%c` character", '.');
    }
    name->resource = take_label(parser, ".");
    accept(parser, ".");
    name->function = take_label(parser, "");
}

static void parse_name(ComponentDecoder *decoder, ExternName *name, const char *noun) {
    NameParser parser = {decoder, name->text, name->text, noun};
    if (accept(&parser, "[constructor]")) {
        name->form = NAME_CONSTRUCTOR;
        name->resource = take_label(&parser, "");
    } else if (accept(&parser, "[method]")) {
        name->form = NAME_METHOD;
        parse_resource_and_function(&parser, name);
    } else if (accept(&parser, "[static]")) {
        name->form = NAME_STATIC;
        parse_resource_and_function(&parser, name);
    } else if (memchr(name->text.data, ':', name->text.size) != NULL) {
        name->form = NAME_INTERFACE;
        parse_interface(&parser, name);
    } else {
        name->form = NAME_LABEL;
        take_label(&parser, "");
    }
}

ExternName read_name_and_attributes(ComponentDecoder *decoder) {
    static const char nouns[ATTRIBUTE_COUNT][14] = {"implements", "versionsuffix", "external-id"};
    uint8_t form = read_byte(&decoder->reader, "a name");
    if (form > NAME_WITH_ATTRIBUTES) {
        raise_leading_byte(decoder, "component name");
    }
    Name text = read_component_name(decoder);
    Name attributes[ATTRIBUTE_COUNT] = {{0}};
    uint32_t count = form == NAME_WITH_ATTRIBUTES ? read_item_count(decoder, "attributes") : 0;
    for (uint32_t index = 0; index < count; index++) {
        uint8_t attribute = read_byte(&decoder->reader, "an attribute");
        if (attribute >= ATTRIBUTE_COUNT) {
            raise_leading_byte(decoder, "name option");
        }
        if (attributes[attribute].data != NULL) {
            REFUSE(decoder, "duplicate '%s' option in name", nouns[attribute]);
        }
        attributes[attribute] = read_component_name(decoder);
    }
    return (ExternName){.text = text,
                        .implements = attributes[ATTRIBUTE_IMPLEMENTS],
                        .version_suffix = attributes[ATTRIBUTE_VERSION_SUFFIX]};
}

static void validate_implements(ComponentDecoder *decoder, const ExternName *name) {
    require_component_features(decoder, FEATURE_COMPONENT_IMPLEMENTS, "`implements`");
    if (name->form != NAME_LABEL) {
        REFUSE(decoder, "name `%s` is not valid with `implements`", shown_name(name->text).text);
    }
    ExternName interface = {.text = name->implements};
    parse_name(decoder, &interface, "name");
    if (interface.form != NAME_INTERFACE) {
        REFUSE(decoder, "`%s` must be an interface, since `implements` names it",
               shown_name(interface.text).text);
    }
}

static void validate_version_suffix(ComponentDecoder *decoder, const ExternName *name) {
    if (name->version.size == 0 || !is_canonical_version(name->version)) {
        REFUSE(decoder, "name `%s` needs a canonical version to have a `versionsuffix`",
               shown_name(name->text).text);
    }
    ByteVector *spelling = &decoder->spelling;
    spelling->count = 0;
    bytes_append(decoder->arena, spelling, name->version.data, name->version.size);
    bytes_append(decoder->arena, spelling, name->version_suffix.data, name->version_suffix.size);
    Name version = {spelling->items, spelling->count};
    parse_semantic_version(&(NameParser){decoder, version, version, "version"});
}

void validate_extern_name(ComponentDecoder *decoder, ExternName *name) {
    parse_name(decoder, name, "extern name");
    if (name->implements.data != NULL) {
        validate_implements(decoder, name);
    }
    if (name->version_suffix.data != NULL) {
        validate_version_suffix(decoder, name);
    }
}

// Names conflict if they are equal in lower case, without `[method]` or `[static]`, and with `a.a`
// taken as `a`.
uint32_t claim_name(ComponentDecoder *decoder, uint32_t table, const ExternName *name,
                    uint32_t position) {
    Name text = name->text;
    bool has_two_labels = name->form == NAME_METHOD || name->form == NAME_STATIC;
    if (has_two_labels) {
        text = (Name){name->resource.data, name->resource.size + 1 + name->function.size};
    }
    decoder->spelling.count = 0;
    uint8_t *folded = VECTOR_EXTEND(decoder->arena, &decoder->spelling, text.size);
    for (size_t index = 0; index < text.size; index++) {
        uint8_t byte = text.data[index];
        folded[index] = is_upper(byte) ? (uint8_t)(byte - 'A' + 'a') : byte;
    }
    size_t half = name->resource.size;
    if (has_two_labels && name->function.size == half &&
        memcmp(folded, folded + half + 1, half) == 0) {
        text.size = half;
    }
    return hash_map_set(&decoder->folded_names, table, (Bytes){folded, text.size}, position);
}
