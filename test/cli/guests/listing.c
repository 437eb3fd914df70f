// Goes back and forth in a folder that changes meanwhile. Its argument is the number of files.

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "check.h"

enum {
    MAX_ENTRIES = 50000,
    NAME_SIZE = 16,
};

static struct {
    long position;
    char name[NAME_SIZE];
} entries[MAX_ENTRIES];

static int count;

static int list(DIR *folder) {
    for (int index = 0;; index++) {
        entries[index].position = telldir(folder);
        const struct dirent *entry = readdir(folder);
        if (entry == NULL) {
            return index;
        }
        snprintf(entries[index].name, NAME_SIZE, "%s", entry->d_name);
    }
}

static int is_removed(int index) {
    return index % 3 == 1 && entries[index].name[0] != '.';
}

// The position of an entry that is gone leads to the next one.
static void check_position(DIR *folder, int index) {
    seekdir(folder, entries[index].position);
    const struct dirent *entry = readdir(folder);
    int expected = index < count && is_removed(index) ? index + 1 : index;
    CHECK_SUCCESS(strcmp(entry == NULL ? "" : entry->d_name, entries[expected].name));
}

static void check_positions(DIR *folder) {
    for (int index = 0; index <= count; index += 1 + count / 100) {
        check_position(folder, count - index);
        check_position(folder, index);
    }
}

static int count_from_the_start(DIR *folder) {
    int seen = 0;
    for (rewinddir(folder); readdir(folder) != NULL;) {
        seen++;
    }
    return seen;
}

int main(int argument_count, char **arguments) {
    DIR *folder = opendir(".");
    count = list(folder);
    CHECK(argument_count == 2 && count == strtol(arguments[1], NULL, 10) + 2);

    // A position also holds in another descriptor, while the folder is unchanged.
    DIR *second = opendir(".");
    seekdir(second, entries[count / 2].position);
    CHECK_SUCCESS(strcmp(readdir(second)->d_name, entries[count / 2].name));

    int left = count;
    for (int index = 0; index < count; index++) {
        if (is_removed(index)) {
            CHECK_SUCCESS(unlink(entries[index].name));
            left--;
        }
    }
    check_positions(folder);
    CHECK_EQUAL(count_from_the_start(folder), left);
    check_positions(folder);

    CHECK_SUCCESS(close(open("new", O_WRONLY | O_CREAT)));
    CHECK_EQUAL(count_from_the_start(folder), left + 1);
    return 0;
}
