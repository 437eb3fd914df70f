// A bytecode interpreter: Duktape runs a script of calls, objects, arrays and strings. With the
// argument "-" the script is standard input.
#include "common.h"

#include <duktape.h>

static const char script[] =
    "(function (rounds) {"
    "  var hash = 0;"
    "  function mix(value) { hash = (hash * 31 + value) % 1000000007 }"
    "  function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) }"
    "  function tree(d) { return d ? {l: tree(d - 1), r: tree(d - 1)} : {l: null, r: null} }"
    "  function count(t) { return t.l ? 1 + count(t.l) + count(t.r) : 1 }"
    "  for (var round = 0; round < rounds; round++) {"
    "    mix(fib(22));"
    "    mix(count(tree(12)));"
    "    var sieve = [], primes = 0, i, j;"
    "    for (i = 0; i < 60000; i++) sieve[i] = 1;"
    "    for (i = 2; i < 60000; i++) {"
    "      if (sieve[i]) { primes++; for (j = i + i; j < 60000; j += i) sieve[j] = 0 }"
    "    }"
    "    mix(primes);"
    "    var counts = {}, x = round + 1;"
    "    for (i = 0; i < 20000; i++) {"
    "      x ^= x << 13; x ^= x >>> 17; x ^= x << 5;"
    "      var key = 'k' + (x & 1023);"
    "      counts[key] = (counts[key] | 0) + 1"
    "    }"
    "    mix(JSON.stringify(counts).length);"
    "    var sum = 0;"
    "    for (i = 1; i < 200000; i++) sum = (sum + i * 3 ^ i >> 2) & 0xffffff;"
    "    mix(sum);"
    "    mix(Object.keys(counts).sort().join(' ').replace(/k(\\d)\\d+/g, '$1').length)"
    "  }"
    "  return hash"
    "})";

enum {
    LONGEST_SCRIPT = 1 << 16
};

int main(int count, char **arguments) {
    duk_context *context = duk_create_heap_default();
    static char input[LONGEST_SCRIPT + 1];
    int has_input =
        count > 1 && strcmp(arguments[1], "-") == 0 && fread(input, 1, LONGEST_SCRIPT, stdin) > 0;
    duk_eval_string(context, has_input ? input : script);
    duk_push_int(context, repetitions(count, arguments, 16));
    duk_call(context, 1);
    report("duktape", (uint64_t)duk_get_number(context, -1));
    return 0;
}
