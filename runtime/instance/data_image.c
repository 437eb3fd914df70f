// Decides whether a module's data is worth an image, and writes it.
#include "runtime/instance/data_image.h"

#include <string.h>

#include "runtime/platform/files.h"
#include "wasm/abi/fuel.h"
#include "wasm/support/bit_set.h"

enum {
    // Mapping costs as much as copying 16 KiB, and also counts toward the limit on mappings.
    LEAST_IMAGE_BYTES = 64 << 10,
    // A gap that an instance touches stays in the image, outside any store's limits. An image may
    // have this much of them, and as much again as it has data.
    LARGEST_GAPS = 8 << 20,
    // With more, it leaves out each stretch of this size that has no data, such as a large stack.
    GRAIN = 1 << 20,
    GRAIN_COUNT = ((uint64_t)1 << 32) / GRAIN,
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

// Gives the size of all. The last piece takes in all that finds no other.
static size_t cut_pieces(DataImage *image, const uint64_t *has_data, size_t end) {
    ImagePiece *piece = NULL;
    image->piece_count = 0;
    for (size_t start = 0; start < end; start += GRAIN) {
        if (!bit_set_has(has_data, start / GRAIN)) {
            continue;
        }
        if (piece == NULL ||
            (piece->start + piece->size < start && image->piece_count < MOST_IMAGE_PIECES)) {
            size_t offset = piece == NULL ? 0 : piece->offset + piece->size;
            piece = &image->pieces[image->piece_count++];
            *piece = (ImagePiece){.start = start, .offset = offset};
        }
        piece->size = MIN(start + GRAIN, end) - piece->start;
    }
    return piece == NULL ? 0 : piece->offset + piece->size;
}

// Gives its size, or zero if there should be no image.
static size_t plan_image(DataImage *image, const Module *module) {
    uint64_t has_data[GRAIN_COUNT / WORD_BITS] = {0};
    uint64_t size = 0;
    uint64_t data_size = 0;
    for (uint32_t index = 0; index < module->data_count; index++) {
        const DataSegment *segment = &module->data[index];
        uint64_t end = 0;
        if (segment->mode != SEGMENT_ACTIVE) {
            continue;
        }
        if (!find_end(module, segment, &end)) {
            return 0;
        }
        for (size_t grain = (end - segment->bytes.size) / GRAIN; grain * GRAIN < end; grain++) {
            bit_set_add(has_data, grain);
        }
        size = MAX(size, align_up(end, host_page_size()));
        data_size += segment->bytes.size;
        image->work += BYTES_PER_FUEL + segment->bytes.size;
    }
    uint64_t largest = 2 * data_size + LARGEST_GAPS;
    image->pieces[image->piece_count++] = (ImagePiece){.size = size};
    if (size > largest) {
        size = cut_pieces(image, has_data, size);
    }
    return data_size >= LEAST_IMAGE_BYTES && size <= largest ? size : 0;
}

static bool write_segments(int file, size_t size, const DataImage *image, const Module *module) {
    Reservation view;
    if (!memory_file_view(file, size, &view)) {
        return false;
    }
    for (uint32_t index = 0; index < module->data_count; index++) {
        const DataSegment *segment = &module->data[index];
        if (segment->mode == SEGMENT_ACTIVE && segment->bytes.size > 0) {
            size_t start = segment->offset.instructions->bits;
            const ImagePiece *piece = image->pieces;
            while (start >= piece->start + piece->size) {
                piece++;
            }
            memcpy(view.base + piece->offset + (start - piece->start), segment->bytes.data,
                   segment->bytes.size);
        }
    }
    pages_release(view);
    return true;
}

// The descriptor is not kept: a host has few, and may close those that it does not know.
static bool make_image(DataImage *image, const Module *module) {
    size_t size = plan_image(image, module);
    int file = size == 0 ? -1 : memory_file_new("wasmunch-data", size);
    if (file < 0) {
        return false;
    }
    bool is_made =
        write_segments(file, size, image, module) && prototype_new(file, size, &image->prototype);
    file_close(file);
    return is_made;
}

bool data_image_is_ready(DataImage *image, const Module *module, bool spares_first) {
    if (image_is_due(&image->state, spares_first) && make_image(image, module)) {
        image->state = IMAGE_READY;
    }
    return image->state == IMAGE_READY;
}

bool data_image_map(const DataImage *image, uint8_t *memory, bool *is_mapped) {
    *is_mapped = true;
    for (uint32_t index = 0; *is_mapped && index < image->piece_count; index++) {
        const ImagePiece *piece = &image->pieces[index];
        Reservation prototype = {image->prototype.base + piece->offset, piece->size};
        *is_mapped = prototype_clone(prototype, memory + piece->start);
        if (!pages_open(memory + piece->start, piece->size)) {
            return false;
        }
    }
    return true;
}

void data_image_free(DataImage *image) {
    if (image->state == IMAGE_READY) {
        pages_release(image->prototype);
    }
}
