#include "runtime/wasi/preview1/cookies.h"

#include "runtime/wasi/preview1/grow.h"

enum {
    // A guest may watch a spool folder for ever, and each file that passes leaves a cookie behind.
    // So many of those are kept, at about 70 bytes each.
    SPARE_COOKIES = 1 << 14
};

typedef struct CookieEntry {
    HashEntry link;
    uint64_t cookie;
} CookieEntry;

static WasiErrno add(Cookies *cookies, int64_t position, uint64_t hash, uint64_t *cookie) {
    *cookie = cookies_last(cookies) + 1;
    if (*cookie > INT32_MAX) {
        return WASI_EOVERFLOW;
    }
    int64_t *positions =
        wasi_grow(cookies->positions, &cookies->capacity, *cookie, sizeof *positions);
    if (positions == NULL) {
        return WASI_ENOMEM;
    }
    cookies->positions = positions;
    positions[*cookie - 1] = position;

    CookieEntry *entry = malloc(sizeof *entry);
    if (entry == NULL) {
        return WASI_ENOMEM;
    }
    *entry = (CookieEntry){.link.hash = hash, .cookie = *cookie};
    if (!hash_table_add(&cookies->by_position, &entry->link)) {
        free(entry);
        return WASI_ENOMEM;
    }
    return WASI_SUCCESS;
}

WasiErrno cookies_find_or_add(Cookies *cookies, int64_t position, uint64_t *cookie) {
    cookies->pass_length++;
    // The seed can be fixed: the file system chooses the positions, not the guest.
    uint64_t hash = hash_bytes(0, &position, sizeof position);
    for (HashEntry *link = hash_table_chain(&cookies->by_position, hash); link != NULL;
         link = link->next) {
        *cookie = ((CookieEntry *)link)->cookie;
        if (cookies_position(cookies, *cookie) == position) {
            return WASI_SUCCESS;
        }
    }
    return add(cookies, position, hash, cookie);
}

void cookies_rewind(Cookies *cookies) {
    cookies->longest_pass = MAX(cookies->longest_pass, cookies->pass_length);
    cookies->pass_length = 0;
    if (cookies_last(cookies) > 2 * cookies->longest_pass + SPARE_COOKIES) {
        cookies_free(cookies);
    }
}

static void free_entry(HashEntry *entry) {
    free(entry);
}

void cookies_free(Cookies *cookies) {
    hash_table_free(&cookies->by_position, free_entry);
    free(cookies->positions);
    *cookies = (Cookies){0};
}
