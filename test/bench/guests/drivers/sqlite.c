// SQLite: runs the statements of standard input on a database in memory, and prints their rows.
#include "common.h"

#include <sqlite3.h>

enum {
    LONGEST_SCRIPT = 1 << 16
};

static int no_randomness(sqlite3_vfs *system, int size, char *bytes) {
    (void)system;
    memset(bytes, 0, (size_t)size);
    return size;
}

// A database in memory needs nothing else of an operating system.
int sqlite3_os_init(void) {
    static sqlite3_vfs system = {.iVersion = 1, .zName = "none", .xRandomness = no_randomness};
    return sqlite3_vfs_register(&system, 1);
}

int sqlite3_os_end(void) {
    return SQLITE_OK;
}

static int print_row(void *context, int count, char **values, char **names) {
    (void)context;
    (void)names;
    for (int i = 0; i < count; i++) {
        printf("%s%c", values[i] ? values[i] : "", i + 1 < count ? '|' : '\n');
    }
    return 0;
}

int main(void) {
    static char script[LONGEST_SCRIPT + 1];
    sqlite3 *database = NULL;
    if (fread(script, 1, LONGEST_SCRIPT, stdin) == 0 || sqlite3_open(":memory:", &database) ||
        sqlite3_exec(database, script, print_row, NULL, NULL)) {
        printf("%s\n", sqlite3_errmsg(database));
        return 1;
    }
    return sqlite3_close(database);
}
