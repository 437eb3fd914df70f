// Decides whether a module's data is worth an image, and writes it.
#include "runtime/instance/data_image.h"
#include "runtime/platform/files.h"

#include <string.h>

enum {
    // Mapping costs as much as copying 16 KiB, and also counts toward the limit on mappings.
    LEAST_IMAGE_BYTES = 64 << 10,
    // A gap that an instance touches stays in the image, outside any store's limits. This much,
    // beyond twice the data, allows for the stack that linkers put first.
    LARGEST_GAPS = 8 << 20,
};

// False unless the segment's place is in memory 0, is known, and is sure to be in bounds.
static bool find_end(const Module *module, const DataSegment *segment, uint64_t *end) {
    const Memory *memory = &module->memories[0];
    const ConstantInstruction *offset = segment->offset.instructions;
    if (segment->memory != 0 || memory->limits.is_64 || segment->offset.count != 1 ||
        offset->operation != CONSTANT_BITS) {
        return false;
    }
    *end = offset->bits + segment->bytes.size;
    return *end <= memory->limits.minimum << memory->page_size_log2;
}

// Zero if there should be no image.
static size_t measure_image(const Module *module) {
    uint64_t size = 0;
    uint64_t data_size = 0;
    for (uint32_t index = 0; index < module->data_count; index++) {
        const DataSegment *segment = &module->data[index];
        uint64_t end = 0;
        if (segment->mode == SEGMENT_ACTIVE) {
            if (!find_end(module, segment, &end)) {
                return 0;
            }
            size = MAX(size, end);
            data_size += segment->bytes.size;
        }
    }
    bool pays = data_size >= LEAST_IMAGE_BYTES && size <= 2 * data_size + LARGEST_GAPS;
    return pays ? align_up(size, host_page_size()) : 0;
}

static bool write_segments(int file, size_t size, const Module *module) {
    Reservation view;
    if (!memory_file_view(file, size, &view)) {
        return false;
    }
    for (uint32_t index = 0; index < module->data_count; index++) {
        const DataSegment *segment = &module->data[index];
        if (segment->mode == SEGMENT_ACTIVE) {
            memcpy(view.base + segment->offset.instructions->bits, segment->bytes.data,
                   segment->bytes.size);
        }
    }
    pages_release(view);
    return true;
}

// The descriptor is not kept: a host has few, and may close those that it does not know.
static bool make_image(DataImage *image, const Module *module) {
    size_t size = measure_image(module);
    int file = size == 0 ? -1 : memory_file_new("wasmunch-data", size);
    if (file < 0) {
        return false;
    }
    bool is_made =
        write_segments(file, size, module) && prototype_new(file, size, &image->prototype);
    file_close(file);
    return is_made;
}

bool data_image_is_ready(DataImage *image, const Module *module) {
    ImageState state = image->state;
    if (state == IMAGE_UNUSED) {
        atomic_compare_exchange_strong(&image->state, &state, IMAGE_WANTED);
    } else if (state == IMAGE_WANTED &&
               atomic_compare_exchange_strong(&image->state, &state, IMAGE_ABSENT) &&
               make_image(image, module)) {
        image->state = IMAGE_READY;
    }
    return image->state == IMAGE_READY;
}

void data_image_free(DataImage *image) {
    if (image->state == IMAGE_READY) {
        pages_release(image->prototype);
    }
}
