// Regular expressions: PCRE2's backtracking matcher searches a made-up log of a web server.
#include "common.h"

#include <pcre2.h>

enum {
    LOG_SIZE = 1 << 19,
    LONGEST_LINE = 200
};

static const char *const patterns[] = {
    "[\\w.+-]+@[\\w.-]+\\.[a-z]{2,}",
    "\\b(?:(?:25[0-5]|2[0-4]\\d|1?\\d?\\d)\\.){3}(?:25[0-5]|2[0-4]\\d|1?\\d?\\d)\\b",
    "^(\\S+) (\\S+) \"(GET|POST) ([^ ?\"]*)(?:\\?([^\"]*))?\" 5\\d\\d",
    "(?i)\\b(?:index|IMAGES|search|basket)\\b.*?\\d{3}$",
    "/(\\w+)/.*\\1",
    "(?<=id=)\\d*[13579](?!\\d)",
};

static size_t write_log(char *log) {
    static const char *const words[] = {"index", "images", "search", "basket", "help", "news"};
    size_t size = 0;
    while (size + LONGEST_LINE < LOG_SIZE) {
        uint32_t address = next_random();
        uint32_t choice = next_random();
        size += (size_t)snprintf(
            log + size, LONGEST_LINE, "%u.%u.%u.%u %s.%x@%s.example \"%s /%s/%s?id=%u\" %u\n",
            address % 300, address >> 8 & 255, address >> 16 & 255, address >> 24,
            words[choice % 6], address % 4096, words[choice / 6 % 6], choice % 5 ? "GET" : "POST",
            words[choice / 36 % 6], words[choice / 216 % 6], choice >> 12, 200 + choice % 7 * 50);
    }
    return size;
}

static uint64_t search(uint64_t hash, const char *pattern, const char *log, size_t size) {
    int error = 0;
    size_t at = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_MULTILINE,
                                     &error, &at, NULL);
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(code, NULL);
    for (at = 0; pcre2_match(code, (PCRE2_SPTR)log, size, at, 0, match, NULL) > 0;) {
        at = pcre2_get_ovector_pointer(match)[1];
        hash = mix(hash, at);
    }
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    return hash;
}

int main(int count, char **arguments) {
    static char log[LOG_SIZE];
    size_t size = write_log(log);
    uint64_t hash = 0;
    for (int round = repetitions(count, arguments, 8); round > 0; round--) {
        for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
            hash = search(hash, patterns[i], log, size);
        }
    }
    report("pcre2", hash);
    return 0;
}
