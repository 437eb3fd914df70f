// What some pages held at one time, to put back any number of times.
#pragma once

#include "runtime/platform/pages.h"

// All zeros is the image of no pages.
typedef struct PageImage {
    Reservation pages;
    Reservation copy;
    bool is_mapped; // `pages` are a private mapping of the copy, so the system knows which differ
} PageImage;

// Serves one round of restoring, on one thread. Start from all zeros.
typedef struct PageScanner {
    bool is_open;
    int descriptor;
} PageScanner;

// The pages must be open, and no other thread may use them. Afterwards they may belong to a file,
// even once the image is freed: pages_extend cannot lengthen them, and pages_discard does not leave
// zeros. False if memory is short.
bool page_image_new(PageImage *image, Reservation pages);
// Where the system allows, the time follows the pages that have been written.
void page_image_restore(const PageImage *image, PageScanner *scanner);
void page_image_free(PageImage *image);

void page_scanner_close(PageScanner *scanner);

// In place of pages_extend for such pages: copies them. Their first `kept` bytes stay mapped.
bool pages_extend_by_copying(Reservation *reservation, size_t size, size_t kept);
