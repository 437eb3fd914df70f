// Images of pages on Linux.
//
// The copy is an in-memory file, and the pages become a private mapping of it. So a page that has
// been written is one that is no longer the file's. There are three ways back, the fastest first:
//
// - Ask PAGEMAP_SCAN (Linux 6.7) for those pages, and copy over them. They stay resident, so the
//   next round does not fault.
// - Discard all pages, after which each faults again.
// - Compare all pages. Where they are few, that is the fastest.
//
// An emulator or a filter may pretend to do either of the first two. So the first page is always
// spoiled beforehand, and a way counts only if it has mended that.
#include "runtime/platform/page_image.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

// As `struct pm_scan_arg` and `struct page_region` of <linux/fs.h>, which may be too old for them.
typedef struct ScanRequest {
    uint64_t size;
    uint64_t flags;
    uint64_t start;
    uint64_t end;
    uint64_t walk_end;
    uint64_t regions;
    uint64_t region_capacity;
    uint64_t max_pages;
    uint64_t inverted; // this and the rest are sets of categories
    uint64_t all_of;
    uint64_t any_of;
    uint64_t reported;
} ScanRequest;

typedef struct ScanRegion {
    uint64_t start;
    uint64_t end;
    uint64_t categories;
} ScanRegion;

#define SCAN_PAGE_MAP _IOWR('f', 16, ScanRequest)

enum {
    CATEGORY_FILE = 1 << 2,
    CATEGORY_PRESENT = 1 << 3,
    CATEGORY_SWAPPED = 1 << 4,
    REGIONS_AT_ONCE = 128,
    // A page that one round has written is compared in every later one. All are discarded when
    // those that have not changed outnumber the others by this much. Less would mean more faults.
    MOST_IDLE_BYTES = 2 << 20,
    // Comparing this much takes no longer than the three system calls of a scan.
    MOST_COMPARED_BYTES = 256 << 10,
};

static bool is_zeros(const uint8_t *bytes, size_t size) {
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

// Gives how many bytes were in pages that differed.
static size_t copy_back(const PageImage *image, size_t start, size_t end) {
    size_t page_size = host_page_size();
    size_t changed = 0;
    for (; start < end; start += page_size) {
        if (memcmp(image->pages.base + start, image->copy.base + start, page_size) != 0) {
            memcpy(image->pages.base + start, image->copy.base + start, page_size);
            changed += page_size;
        }
    }
    return changed;
}

static void copy_all_but_zeros(uint8_t *to, Reservation from) {
    size_t page_size = host_page_size();
    for (size_t start = 0; start < from.size; start += page_size) {
        if (!is_zeros(from.base + start, page_size)) {
            memcpy(to + start, from.base + start, page_size);
        }
    }
}

// Invalidating does nothing but refuse pages that are locked or unmapped. Locked ones stay, since a
// new mapping would not be locked.
static bool is_replaceable(Reservation pages) {
    return msync(pages.base, pages.size, MS_ASYNC | MS_INVALIDATE) == 0;
}

// A mapping that fails may take the old one with it. False if that cannot be made good.
static bool map_copy(PageImage *image, int file) {
    Reservation pages = image->pages;
    if (!is_replaceable(pages)) {
        return true;
    }
    image->is_mapped = mmap(pages.base, pages.size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_NORESERVE | MAP_FIXED, file, 0) == pages.base;
    if (image->is_mapped || is_replaceable(pages)) {
        return true;
    }
    bool is_open = pages_close(pages.base, pages.size) && pages_open(pages.base, pages.size);
    copy_back(image, 0, is_open ? pages.size : 0);
    return is_open;
}

bool page_image_new(PageImage *image, Reservation pages) {
    *image = (PageImage){.pages = pages};
    if (pages.size == 0) {
        return true;
    }
    int file = memory_file_new("wasmunch-checkpoint", pages.size);
    bool is_made = file >= 0 ? memory_file_view(file, pages.size, &image->copy)
                             : pages_allocate(&image->copy, pages.size);
    if (is_made) {
        copy_all_but_zeros(image->copy.base, pages);
    }
    if (file >= 0) {
        is_made = is_made && map_copy(image, file);
        close(file);
    }
    return is_made;
}

// The descriptor is not kept. A host may close it, and after a fork it would show the parent's
// pages. That of the process shows none once the first thread has ended.
static int page_map_of(PageScanner *scanner) {
    if (!scanner->is_open) {
        *scanner = (PageScanner){true, open("/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC)};
    }
    return scanner->descriptor;
}

void page_scanner_close(PageScanner *scanner) {
    if (scanner->is_open && scanner->descriptor >= 0) {
        close(scanner->descriptor);
    }
}

// A page that has been written may since have been swapped out.
static bool restore_by_scanning(const PageImage *image, int page_map) {
    ScanRegion regions[REGIONS_AT_ONCE] = {0};
    uintptr_t base = (uintptr_t)image->pages.base;
    ScanRequest request = {
        .size = sizeof request,
        .start = base,
        .end = base + image->pages.size,
        .regions = (uintptr_t)regions,
        .region_capacity = COUNT_OF(regions),
        .inverted = CATEGORY_FILE,
        .all_of = CATEGORY_FILE,
        .any_of = CATEGORY_PRESENT | CATEGORY_SWAPPED,
        .reported = CATEGORY_FILE,
    };
    size_t compared = 0;
    size_t changed = 0;
    for (; request.start < request.end; request.start = request.walk_end) {
        int count = ioctl(page_map, SCAN_PAGE_MAP, &request);
        if (count < 0 || request.walk_end <= request.start) {
            return false;
        }
        for (int index = 0; index < count; index++) {
            compared += regions[index].end - regions[index].start;
            changed += copy_back(image, regions[index].start - base, regions[index].end - base);
        }
    }
    if (compared - changed > changed + MOST_IDLE_BYTES) {
        (void)madvise(image->pages.base, image->pages.size, MADV_DONTNEED);
    }
    return true;
}

static void spoil(const PageImage *image) {
    *(volatile uint8_t *)image->pages.base = (uint8_t)~*image->copy.base;
}

static bool is_mended(const PageImage *image) {
    return *(const volatile uint8_t *)image->pages.base == *image->copy.base;
}

void page_image_restore(const PageImage *image, PageScanner *scanner) {
    if (image->is_mapped && image->pages.size > MOST_COMPARED_BYTES) {
        spoil(image);
        if (page_map_of(scanner) >= 0 && restore_by_scanning(image, scanner->descriptor) &&
            is_mended(image)) {
            return;
        }
        spoil(image);
        if (madvise(image->pages.base, image->pages.size, MADV_DONTNEED) == 0 && is_mended(image)) {
            return;
        }
    }
    copy_back(image, 0, image->pages.size);
}

void page_image_free(PageImage *image) {
    pages_release(image->copy);
    *image = (PageImage){0};
}

bool pages_extend_by_copying(Reservation *reservation, size_t size, size_t kept) {
    Reservation larger;
    if (!pages_allocate(&larger, size)) {
        return false;
    }
    copy_all_but_zeros(larger.base, *reservation);
    pages_release((Reservation){reservation->base + kept, reservation->size - kept});
    *reservation = larger;
    return true;
}
