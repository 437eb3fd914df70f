// Shows what a guest sees of its surroundings. The host checks the output.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

static char **words; // the program's arguments
static char **rest;  // those after the mode

static void print_name(void) {
    puts(words[0]);
}

static void print_variables(void) {
    extern char **environ;
    for (char **variable = environ; *variable != NULL; variable++) {
        puts(*variable);
    }
}

static void print_folders(void) {
    __wasi_prestat_t record;
    for (int folder = FIRST_FOLDER; __wasi_fd_prestat_get(folder, &record) == 0; folder++) {
        char name[4096] = "";
        CHECK_SUCCESS(__wasi_fd_prestat_dir_name(folder, (uint8_t *)name, sizeof name));
        puts(name);
        __wasi_size_t size = 0;
        CHECK_SUCCESS(__wasi_fd_readdir(folder, (uint8_t *)name, sizeof name, 0, &size));
    }
}

// A line for each path: the file's first word, or a dash if it does not open.
static void read_each(void) {
    for (char **path = rest; *path != NULL; path++) {
        char word[64] = "-";
        FILE *file = fopen(*path, "r");
        if (file != NULL) {
            struct stat status;
            CHECK_SUCCESS(stat(*path, &status));
            strcpy(word, "empty");
            fscanf(file, "%63s", word);
            CHECK_SUCCESS(fclose(file));
        }
        puts(word);
    }
}

// The exit status is the number of paths that do not open.
static void write_each(void) {
    int failure_count = 0;
    for (char **path = rest; *path != NULL; path++) {
        FILE *file = fopen(*path, "w");
        failure_count += file == NULL;
        CHECK(file == NULL || (fputs("written\n", file) >= 0 && fclose(file) == 0));
    }
    exit(failure_count);
}

static void use_streams_by_path(void) {
    int output = open("/dev/stdout", O_WRONLY | O_TRUNC);
    CHECK_EQUAL(write(output, "x", 1), 1);
    CHECK_FAILS(ftruncate(output, 0), ENOTCAPABLE);
    CHECK_FAILS(open("/dev/stdout", O_RDONLY), EACCES);
    CHECK_FAILS(open("/dev/stdout", O_RDONLY | O_DIRECTORY), ENOTDIR);
    CHECK_FAILS(open("/dev/stdout", O_WRONLY | O_NOFOLLOW), ELOOP);
    CHECK_FAILS(open("/dev/stdin/file", O_RDONLY), ENOTCAPABLE);
    CHECK_FAILS(open("/dev/fd/3", O_RDONLY), ENOTCAPABLE);
    CHECK_FAILS(open("/dev/fd/00", O_RDONLY), ENOTCAPABLE);
    CHECK_FAILS(utimensat(AT_FDCWD, "/dev/stdout", NULL, 0), ENOTCAPABLE);
    // The input is a folder, which gives no way into the file system by this name either.
    int file = 0;
    CHECK_ERROR(open_at(open("/dev/stdin", O_RDONLY), "log", 0, READING_RIGHTS, &file), NOTCAPABLE);
    CHECK_SUCCESS(close(STDIN_FILENO));
    CHECK_FAILS(open("/dev/stdin", O_RDONLY), ENOENT);
}

// Tells the first client of the socket whether the socket blocks.
static void greet(void) {
    int listener = (int)strtol(rest[0], NULL, 10);
    int flags = fcntl(listener, F_GETFL);
    CHECK_SUCCESS(fcntl(listener, F_SETFL, 0));
    int connection = 0;
    CHECK_SUCCESS(__wasi_sock_accept(listener, 0, &connection));
    CHECK(dprintf(connection, flags & O_NONBLOCK ? "nonblocking" : "blocking") > 0);
}

static void print_answers(const char *path) {
    printf("%s", path);
    for (int lookup = 0; lookup <= FOLLOW; lookup++) {
        __wasi_filestat_t status = {0};
        int error = __wasi_path_filestat_get(FIRST_FOLDER, lookup, path, &status);
        printf(" %d:%llu", error, status.ino);
    }
    int file = 0;
    int error = open_at(FIRST_FOLDER, path, 0, READING_RIGHTS, &file);
    CHECK(error != 0 || __wasi_fd_close(file) == 0);
    // No folder of the tree is empty.
    printf(" %d %d\n", error, __wasi_path_remove_directory(FIRST_FOLDER, path));
}

// For each path among the lines of its input, what several calls make of it.
static void look_up_each(void) {
    static char path[8192];
    while (fgets(path, sizeof path, stdin) != NULL) {
        path[strcspn(path, "\n")] = '\0';
        print_answers(path);
    }
}

int main(int count, char **arguments) {
    static const Mode modes[] = {
        MODE(print_name), MODE(print_variables),     MODE(print_folders), MODE(read_each),
        MODE(write_each), MODE(use_streams_by_path), MODE(greet),         MODE(look_up_each),
    };
    words = arguments;
    rest = arguments + 2;
    return count >= 2 ? run_mode(modes, COUNT_OF(modes), arguments[1]) : 2;
}
