// Programs that run alone: `compile --executable` writes one, and it starts here.
//
// Such a program is a copy of this one, followed by the options to run with and a compiled file.
// In the copy, `payload` says where they are. So no linker is needed, and this program learns that
// it has no module without a system call.

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/cli/cli.h"
#include "runtime/cli/option_table.h"

typedef struct Payload {
    uint64_t words_offset; // terminated strings, end to end
    uint64_t word_count;
    uint64_t module_offset;
    uint64_t module_size;
    uint64_t command; // CLI_RUN or CLI_SERVE
} Payload;

// The section keeps it in the file, though it is all zeros.
static volatile Payload payload __attribute__((section(".data")));

// A bare container has no /proc. The path that was run then serves, unless this program has rights
// that its caller lacks: the caller could have put other code there since.
static const char *own_file(void) {
    static const char link[] = "/proc/self/exe";
    const char *path = (const char *)getauxval(AT_EXECFN);
    return access(link, F_OK) != 0 && path != NULL && getauxval(AT_SECURE) == 0 ? path : link;
}

// The first object that dl_iterate_phdr visits is the program.
static int find_payload(struct dl_phdr_info *program, size_t size, void *file_offset) {
    (void)size;
    uintptr_t address = (uintptr_t)&payload - program->dlpi_addr;
    for (size_t index = 0; index < program->dlpi_phnum; index++) {
        const Elf64_Phdr *segment = &program->dlpi_phdr[index];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz) {
            *(size_t *)file_offset = segment->p_offset + address - segment->p_vaddr;
        }
    }
    return 1;
}

// Gives each kept option as one word, "--name" or "--name=value".
static char *join_kept_words(const CliOptions *options, size_t *size) {
    size_t capacity = 0;
    for (size_t index = 0; index < options->kept_word_count; index++) {
        const char *word = options->kept_words[index];
        capacity += (word == NULL ? 0 : strlen(word)) + sizeof "--";
    }
    char *words = cli_allocate(capacity, 1);
    char *end = words;
    for (size_t index = 0; index < options->kept_word_count; index += 2) {
        end = stpcpy(stpcpy(end, "--"), options->kept_words[index]);
        if (options->kept_words[index + 1] != NULL) {
            end = stpcpy(stpcpy(end, "="), options->kept_words[index + 1]);
        }
        end++;
    }
    *size = end - words;
    return words;
}

// A component that can both run and serve does the first, unless it is given an address.
static CliCommand choose_command(const CliOptions *options, const CliGuest *guest) {
    bool serves = cli_is_server(guest) && options->invoke == NULL &&
                  (options->address != NULL || !cli_exports_interface(guest, "wasi:cli/run"));
    return serves ? CLI_SERVE : CLI_RUN;
}

int cli_check_executable(const CliOptions *options, const CliGuest *guest) {
    CliCommand command = choose_command(options, guest);
    for (size_t index = 0; index < options->kept_word_count; index += 2) {
        const OptionInfo *option = cli_option_table;
        while (option->name != NULL && strcmp(option->name, options->kept_words[index]) != 0) {
            option++;
        }
        if (option->name != NULL && !(option->commands & command)) {
            cli_wrong_usage("--%s is not an option of a program that %s", option->name,
                            command == CLI_SERVE ? "serves HTTP" : "does not serve HTTP");
        }
    }
    // A call of a module takes its arguments only when the program runs.
    return guest->component != NULL && command == CLI_RUN
               ? cli_check_component_call(options, guest->component)
               : CLI_SUCCESS;
}

bool cli_write_executable(const CliOptions *options, const CliGuest *guest,
                          wm_bytes compiled_file) {
    uint8_t *program = NULL;
    size_t program_size = 0;
    if (!cli_read_file(own_file(), &program, &program_size)) {
        return false;
    }
    // They differ if this program was started by naming it to the dynamic loader.
    size_t offset = 0;
    dl_iterate_phdr(find_payload, &offset);
    if (offset + sizeof payload > program_size) {
        free(program);
        cli_fail("%s is not the wasmunch program", own_file());
        return false;
    }
    size_t words_size = 0;
    char *words = join_kept_words(options, &words_size);
    Payload filled = {
        .words_offset = program_size,
        .word_count = options->kept_word_count / 2,
        .module_offset = program_size + words_size,
        .module_size = compiled_file.size,
        .command = choose_command(options, guest),
    };
    memcpy(program + offset, &filled, sizeof filled);
    wm_bytes parts[] = {{program, program_size}, {(uint8_t *)words, words_size}, compiled_file};
    bool written = cli_write_file(options->output, parts, sizeof parts / sizeof *parts, true);
    free(words);
    free(program);
    return written;
}

bool cli_has_embedded_module(void) {
    return payload.module_size != 0;
}

// Null after a message.
static char *map_own_file(const char *name, size_t size) {
    int file = open(own_file(), O_RDONLY | O_CLOEXEC);
    struct stat status;
    char *mapping = MAP_FAILED;
    if (file >= 0 && fstat(file, &status) == 0) {
        if ((size_t)status.st_size < size) {
            close(file);
            cli_fail("%s: its module is missing: the file was cut short or stripped", name);
            return NULL;
        }
        mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    }
    if (mapping == MAP_FAILED) {
        cli_fail("%s: cannot read %s: %s", name, own_file(), strerror(errno));
    }
    close(file);
    return mapping == MAP_FAILED ? NULL : mapping;
}

int cli_run_embedded_module(int count, char **arguments) {
    bool serves = payload.command == CLI_SERVE;
    if (serves && count > 1 && getauxval(AT_SECURE) != 0) {
        cli_wrong_usage("a server with rights that its caller lacks takes no options");
    }
    char *file = map_own_file(arguments[0], payload.module_offset + payload.module_size);
    if (file == NULL) {
        return CLI_FAILURE;
    }
    // As if typed: wasmunch run KEPT-OPTION... -- PROGRAM ARG...
    //          or: wasmunch serve KEPT-OPTION... ARG... -- PROGRAM
    char **words = cli_allocate(payload.word_count + count + 4, sizeof *words);
    int word_count = 0;
    words[word_count++] = arguments[0];
    words[word_count++] = serves ? "serve" : "run";
    char *kept = file + payload.words_offset;
    for (uint64_t index = 0; index < payload.word_count; index++) {
        words[word_count++] = kept;
        kept += strlen(kept) + 1;
    }
    size_t operand_count = serves ? 1 : count;
    memcpy(words + word_count, arguments + 1, (count - operand_count) * sizeof *arguments);
    word_count += count - (int)operand_count;
    words[word_count++] = "--";
    memcpy(words + word_count, arguments, operand_count * sizeof *arguments);
    CliOptions options;
    cli_options_parse(&options, word_count + (int)operand_count, words);
    options.allow_precompiled = true;

    wm_engine *engine = cli_engine_new(&options);
    CliGuest guest = {0};
    int status = CLI_FAILURE;
    if (engine != NULL) {
        wm_bytes bytes = {(const uint8_t *)file + payload.module_offset, payload.module_size};
        status = cli_report(arguments[0], cli_read_guest(engine, bytes, &guest));
    }
    if (status == CLI_SUCCESS) {
        status = cli_run_guest(&options, engine, &guest);
    }
    cli_guest_free(&guest);
    wm_engine_free(engine);
    cli_options_free(&options);
    free(words);
    return status;
}
