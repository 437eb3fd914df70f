// A plugin for qemu that counts the instructions which a program executes, and prints the sum on
// standard error. The count is exact for a program of one thread that takes no signal.
//
// Debian ships no header for plugins, so this declares what it uses of the interface's version 1,
// which qemu 6 to 8 have. A later qemu refuses to load it.
#include <inttypes.h>
#include <stdio.h>

typedef uint64_t PluginId;
typedef struct TranslatedBlock TranslatedBlock;

enum {
    INLINE_ADD_U64 = 0
};

void qemu_plugin_register_vcpu_tb_trans_cb(PluginId id, void (*call)(PluginId, TranslatedBlock *));
void qemu_plugin_register_vcpu_tb_exec_inline(TranslatedBlock *block, int operation, void *place,
                                              uint64_t operand);
void qemu_plugin_register_atexit_cb(PluginId id, void (*call)(PluginId, void *), void *data);
size_t qemu_plugin_tb_n_insns(const TranslatedBlock *block);
int qemu_plugin_install(PluginId id, const void *system, int count, char **arguments);

const int qemu_plugin_version = 1;

static uint64_t executed;

static void count_block(PluginId id, TranslatedBlock *block) {
    (void)id;
    qemu_plugin_register_vcpu_tb_exec_inline(block, INLINE_ADD_U64, &executed,
                                             qemu_plugin_tb_n_insns(block));
}

static void print_count(PluginId id, void *data) {
    (void)id;
    (void)data;
    (void)fprintf(stderr, "executed instructions  %" PRIu64 "\n", executed);
}

int qemu_plugin_install(PluginId id, const void *system, int count, char **arguments) {
    (void)system;
    (void)count;
    (void)arguments;
    qemu_plugin_register_vcpu_tb_trans_cb(id, count_block);
    qemu_plugin_register_atexit_cb(id, print_count, NULL);
    return 0;
}
