// Fourier transforms by KISS FFT, there and back: complex, real and in two dimensions, of sizes
// with various factors.
#include "common.h"

#include <kiss_fftnd.h>
#include <kiss_fftr.h>

enum {
    MOST_POINTS = 16384,
    PASSES = 24
};

static kiss_fft_cpx signal[MOST_POINTS];
static kiss_fft_cpx spectrum[MOST_POINTS];
static kiss_fft_cpx restored[MOST_POINTS];

// The samples are whole numbers, so the way back must give them again once it is rounded.
static uint64_t mix_restored(uint64_t hash, int points, int scale) {
    for (int i = 0; i < points; i += 7) {
        hash = mix(hash, (uint64_t)lrintf(restored[i].r / (float)scale));
    }
    return hash;
}

static uint64_t transform_complex(uint64_t hash, int points) {
    kiss_fft_cfg forward = kiss_fft_alloc(points, 0, NULL, NULL);
    kiss_fft_cfg inverse = kiss_fft_alloc(points, 1, NULL, NULL);
    for (int pass = 0; pass < PASSES; pass++) {
        kiss_fft(forward, signal + pass, spectrum);
        kiss_fft(inverse, spectrum, restored);
        hash = mix_restored(hash, points, points);
    }
    kiss_fft_free(forward);
    kiss_fft_free(inverse);
    return hash;
}

static uint64_t transform_real(uint64_t hash, int points) {
    kiss_fftr_cfg forward = kiss_fftr_alloc(points, 0, NULL, NULL);
    kiss_fftr_cfg inverse = kiss_fftr_alloc(points, 1, NULL, NULL);
    for (int pass = 0; pass < PASSES; pass++) {
        kiss_fftr(forward, &signal[pass].r, spectrum);
        kiss_fftri(inverse, spectrum, &restored[0].r);
        hash = mix_restored(hash, points / 2, points);
    }
    kiss_fftr_free(forward);
    kiss_fftr_free(inverse);
    return hash;
}

static uint64_t transform_plane(uint64_t hash, int rows, int columns) {
    int sides[] = {rows, columns};
    kiss_fftnd_cfg forward = kiss_fftnd_alloc(sides, 2, 0, NULL, NULL);
    kiss_fftnd_cfg inverse = kiss_fftnd_alloc(sides, 2, 1, NULL, NULL);
    for (int pass = 0; pass < PASSES; pass++) {
        kiss_fftnd(forward, signal + pass, spectrum);
        kiss_fftnd(inverse, spectrum, restored);
        hash = mix_restored(hash, rows * columns, rows * columns);
    }
    kiss_fft_free(forward);
    kiss_fft_free(inverse);
    return hash;
}

int main(int count, char **arguments) {
    uint64_t hash = 0;
    for (int round = repetitions(count, arguments, 24); round > 0; round--) {
        for (int i = 0; i < MOST_POINTS; i++) {
            signal[i].r = (float)(next_random() % 256);
            signal[i].i = (float)(next_random() % 256);
        }
        hash = transform_complex(hash, 8192);
        hash = transform_complex(hash, 3600);
        hash = transform_complex(hash, 448);
        hash = transform_real(hash, 9600);
        hash = transform_plane(hash, 64, 96);
    }
    report("fft", hash);
    return 0;
}
