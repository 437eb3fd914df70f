// The wasmunch program: parses the command line and starts one command.

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "runtime/cli/cli.h"
#include "wasm/support/float_mode.h"

// A file opened later would take the number of a closed stream, and get what was meant for that.
// The stand-in is open the wrong way round, so using it still gives EBADF.
static void fill_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0) {
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
        }
    }
}

static int run_command(const CliOptions *options) {
    switch (options->command) {
    case CLI_RUN:
    case CLI_SERVE:
    case CLI_SNAPSHOT:
        return cli_run(options);
    case CLI_COMPILE:
        return cli_compile(options);
    case CLI_VALIDATE:
        return cli_validate(options);
    case CLI_WAST:
        return cli_wast(options);
    case CLI_EXPLAIN:
        return cli_explain(options);
    }
    return CLI_WRONG_USAGE;
}

int main(int count, char **arguments) {
    (void)float_environment_reset(); // which a preloaded library may have changed
    fill_closed_streams();
    // A write past `ulimit -f` then fails like any other, and its temporary file is removed.
    signal(SIGXFSZ, SIG_IGN);
    if (cli_has_embedded_module()) {
        return cli_flush_output(cli_run_embedded_module(count, arguments));
    }
    CliOptions options;
    cli_options_parse(&options, count, arguments);
    int status = run_command(&options);
    cli_options_free(&options);
    return cli_flush_output(status);
}
