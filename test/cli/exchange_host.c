// A host that hands requests to a component as its arguments say, and prints each callback.
//
//     exchange_host FILE STEP...
//
// A step is a word from `steps` and its operands. It is about the exchange that was started last.
#include <inttypes.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>

#include "wasm/support/basics.h"
#include "wasmunch_component.h"

enum {
    MOST_FIELDS = 1024,
    PIECE_SIZE = 100000,
    LONGEST_PRINTED = 100,
    MEMORY_LIMIT = 4 << 20,
};

typedef struct Client {
    wm_http_exchange *exchange;
    bool reads_all;
    bool has_head;
    uint64_t pieces_left;
    uint64_t received;
} Client;

static wm_store *store;
static wm_wasi *wasi;
static wm_component_instance *instance;
static Client *client;
static size_t unfinished_count;
static wm_http_field fields[MOST_FIELDS];
static size_t field_count;
static wm_name authority;
static bool is_quiet;
static uint8_t piece[PIECE_SIZE];

static bool report(wm_error *error) {
    if (error != NULL) {
        const char *message = wm_error_message(error);
        printf("error %.*s\n", (int)strcspn(message, "\n"), message);
        wm_error_free(error);
    }
    return error == NULL;
}

static void check(wm_error *error) {
    if (!report(error)) {
        exit(1);
    }
}

static wm_name name_of(const char *string) {
    return (wm_name){string, strlen(string)};
}

static wm_http_fields take_fields(void) {
    wm_http_fields taken = {fields, field_count};
    field_count = 0;
    return taken;
}

// ---- A resolver in place of the system's
// ---------------------------------------------------------

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **found) {
    (void)service;
    (void)hints;
    static struct sockaddr_in loopback;
    static struct addrinfo only = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    loopback = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    only.ai_addr = (struct sockaddr *)&loopback;
    only.ai_addrlen = sizeof loopback;
    printf("lookup %s\n", name);
    *found = &only;
    return strcmp(name, "here.test") == 0 ? 0 : EAI_NONAME;
}

void freeaddrinfo(struct addrinfo *found) {
    (void)found;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// ---- Callbacks ----------------------------------------------------------------------------------

static void print_fields(wm_http_fields given) {
    for (size_t index = 0; index < given.count; index++) {
        printf(" %s=%s", given.items[index].name.data, given.items[index].value.data);
    }
    printf("\n");
}

static void on_head(void *data, const wm_http_response *response) {
    Client *self = data;
    self->has_head = true;
    if (!is_quiet) {
        printf("head %u", response->status);
        print_fields(response->headers);
    }
    if (self->reads_all) {
        wm_http_exchange_read(self->exchange, SIZE_MAX);
    }
}

static void on_body(void *data, wm_bytes bytes) {
    Client *self = data;
    self->received += bytes.size;
    if (self->reads_all) {
        wm_http_exchange_read(self->exchange, SIZE_MAX);
    } else if (bytes.size <= LONGEST_PRINTED) {
        printf("body %.*s\n", (int)bytes.size, (const char *)bytes.data);
    }
}

static void on_end(void *data, wm_http_outcome outcome, const char *reason,
                   wm_http_fields trailers) {
    static const char *const names[] = {"complete",  "error-code", "unanswered",
                                        "cut-short", "failed",     "abandoned"};
    const Client *self = data;
    if (!is_quiet || outcome != WM_HTTP_COMPLETE) {
        printf("end %s %" PRIu64 "%s%s", names[outcome], self->received, *reason ? " " : "",
               reason);
        print_fields(trailers);
    }
}

static void on_written(void *data, bool is_open) {
    Client *self = data;
    if (self->pieces_left == 0 || !is_open) {
        printf("written %s\n", is_open ? "open" : "closed");
    } else if (--self->pieces_left > 0) {
        wm_http_exchange_write(self->exchange, (wm_bytes){piece, sizeof piece});
    } else {
        wm_http_exchange_end_request(self->exchange, take_fields());
    }
}

static void on_finished(void *data) {
    if (!is_quiet) {
        printf("finished\n");
    }
    unfinished_count--;
    free(data);
}

// ---- Steps --------------------------------------------------------------------------------------

static void add_field(char **operands) {
    if (field_count < MOST_FIELDS) {
        fields[field_count++] = (wm_http_field){name_of(operands[0]), name_of(operands[1])};
    }
}

static void set_authority(char **operands) {
    authority = name_of(operands[0]);
}

static void allow(char **operands) {
    check(wm_wasi_allow_network(wasi, operands[0]));
}

static void start_exchange(char **operands, bool has_body) {
    static const wm_http_callbacks callbacks = {on_head,    on_body,     on_end,
                                                on_written, on_finished, on_body};
    wm_http_request request = {name_of(operands[0]), name_of("http"), authority,
                               name_of(operands[1]), take_fields(),   has_body};
    Client *made = calloc(1, sizeof *made);
    if (made == NULL || !report(wm_http_exchange_start(wm_http_handler(instance), &request,
                                                       &callbacks, made, &made->exchange))) {
        free(made);
        return;
    }
    client = made;
    unfinished_count++;
}

static void ask(char **operands) {
    start_exchange(operands, false);
}

static void begin(char **operands) {
    start_exchange(operands, true);
}

static void write_text(char **operands) {
    wm_http_exchange_write(client->exchange,
                           (wm_bytes){(const uint8_t *)operands[0], strlen(operands[0])});
}

// So many pieces, and then the end.
static void write_pieces(char **operands) {
    client->pieces_left = strtoull(operands[0], NULL, 10);
    wm_http_exchange_write(client->exchange, (wm_bytes){piece, sizeof piece});
}

static void read_some(char **operands) {
    wm_http_exchange_read(client->exchange, strtoull(operands[0], NULL, 10));
}

static bool run_until_idle(void) {
    do {
        if (!report(wm_components_run(store))) {
            return false;
        }
    } while (wm_components_deadline(store) == 0);
    return true;
}

static void read_all(void) {
    client->reads_all = true;
    if (client->has_head) {
        wm_http_exchange_read(client->exchange, SIZE_MAX);
    }
}

static void run_to_finish(void) {
    while (run_until_idle() && unfinished_count > 0 && report(wm_components_wait(store))) {
    }
}

static void run_to_head(void) {
    while (run_until_idle() && unfinished_count > 0 && !client->has_head &&
           report(wm_components_wait(store))) {
    }
}

// So many requests for this path, one after the other.
static void repeat(char **operands) {
    is_quiet = true;
    for (uint64_t count = strtoull(operands[0], NULL, 10); count > 0; count--) {
        start_exchange((char *[]){"GET", operands[1]}, false);
        read_all();
        run_to_finish();
        if (!wm_component_type_is_async(wm_component_func_type(wm_http_handler(instance)))) {
            check(wm_store_restore(store));
        }
    }
    is_quiet = false;
}

static bool take_plain_step(const char *word) {
    if (strcmp(word, "run") == 0) {
        (void)run_until_idle();
        printf("--\n");
    } else if (strcmp(word, "finish") == 0) {
        run_to_finish();
    } else if (strcmp(word, "await-head") == 0) {
        run_to_head();
    } else if (strcmp(word, "read-all") == 0) {
        read_all();
    } else if (strcmp(word, "end") == 0) {
        wm_http_exchange_end_request(client->exchange, take_fields());
    } else if (strcmp(word, "break") == 0) {
        wm_http_exchange_break_request(client->exchange);
    } else if (strcmp(word, "abandon") == 0) {
        wm_http_exchange_abandon(client->exchange);
    } else if (strcmp(word, "restore") == 0) {
        (void)report(wm_store_restore(store));
    } else if (strcmp(word, "checkpoint") == 0) {
        (void)report(wm_store_checkpoint(store));
    } else if (strcmp(word, "memory") == 0) {
        printf("memory %zu\n", (size_t)wm_store_bytes_used(store));
    } else {
        return false;
    }
    return true;
}

static const struct {
    const char *word;
    int operand_count;
    void (*take)(char **operands);
} steps[] = {
    {"field", 2, add_field}, {"authority", 1, set_authority}, {"ask", 2, ask},
    {"begin", 2, begin},     {"write", 1, write_text},        {"pieces", 1, write_pieces},
    {"read", 1, read_some},  {"repeat", 2, repeat},           {"allow", 1, allow},
};

// Gives how many words it has used.
static int take_step(char **words, int count) {
    for (size_t index = 0; index < COUNT_OF(steps); index++) {
        if (strcmp(words[0], steps[index].word) == 0 && steps[index].operand_count < count) {
            steps[index].take(words + 1);
            return 1 + steps[index].operand_count;
        }
    }
    if (!take_plain_step(words[0])) {
        check(wm_trap_new("unknown step"));
    }
    return 1;
}

int main(int count, char **words) {
    wm_engine *engine = NULL;
    wm_component *component = NULL;
    wm_component_linker *linker = NULL;
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    check(wm_engine_new(NULL, &engine));
    check(wm_component_load(engine, count > 1 ? words[1] : "", &component));
    check(wm_component_linker_new(engine, &linker));
    check(wm_component_linker_define_wasi(linker));
    check(wm_component_linker_define_http(linker));
    check(wm_store_new(engine, &store));
    wm_store_set_limit(store, WM_LIMIT_TOTAL_BYTES, MEMORY_LIMIT);
    check(wm_wasi_new(&wasi));
    check(wm_wasi_inherit_streams(wasi));
    wm_store_set_wasi(store, wasi);
    check(wm_component_linker_instantiate(linker, store, component, &instance));
    check(wm_store_checkpoint(store));
    for (int index = 2; index < count;) {
        index += take_step(words + index, count - index);
    }
    wm_store_free(store);
    wm_component_linker_free(linker);
    wm_component_free(component);
    wm_engine_free(engine);
    return 0;
}
