// Dense linear algebra: products and factorizations by the GNU Scientific Library and its own BLAS.
#include "common.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_linalg.h>
#include <math.h>

enum {
    SIZE = 200,
    POWER_STEPS = 60
};

static uint64_t mix_diagonal(uint64_t hash, const gsl_matrix *matrix) {
    for (size_t i = 0; i < SIZE; i++) {
        hash = mix(hash, (uint64_t)llround(gsl_matrix_get(matrix, i, i) * 100));
    }
    return hash;
}

static uint64_t factorize(uint64_t hash, const gsl_matrix *random) {
    gsl_matrix *system = gsl_matrix_alloc(SIZE, SIZE);
    gsl_matrix *factors = gsl_matrix_alloc(SIZE, SIZE);
    gsl_permutation *pivots = gsl_permutation_alloc(SIZE);
    gsl_vector *reflectors = gsl_vector_alloc(SIZE);
    int sign = 0;
    gsl_matrix_set_identity(system);
    gsl_blas_dgemm(CblasNoTrans, CblasTrans, 1, random, random, 1, system);
    gsl_blas_dgemm(CblasNoTrans, CblasNoTrans, 1, system, random, 0, factors);
    gsl_linalg_LU_decomp(factors, pivots, &sign);
    hash = mix_diagonal(hash, factors);
    gsl_matrix_memcpy(factors, random);
    gsl_linalg_QR_decomp(factors, reflectors);
    hash = mix_diagonal(hash, factors);
    gsl_linalg_cholesky_decomp1(system);
    gsl_blas_dtrsm(CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, 1, system, factors);
    hash = mix_diagonal(hash, factors);
    gsl_vector_free(reflectors);
    gsl_permutation_free(pivots);
    gsl_matrix_free(factors);
    gsl_matrix_free(system);
    return hash;
}

// In single precision: the growth of a vector under the square of the matrix.
static uint64_t iterate_powers(uint64_t hash, const gsl_matrix *random) {
    static float matrix[SIZE * SIZE];
    static float square[SIZE * SIZE];
    float vector[SIZE] = {1};
    float product[SIZE] = {0};
    for (int i = 0; i < SIZE * SIZE; i++) {
        matrix[i] = (float)random->data[i];
    }
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, SIZE, SIZE, SIZE, 1e-4F, matrix, SIZE,
                matrix, SIZE, 0, square, SIZE);
    for (int step = 0; step < POWER_STEPS; step++) {
        cblas_sgemv(CblasRowMajor, step % 2 ? CblasTrans : CblasNoTrans, SIZE, SIZE, 1, square,
                    SIZE, vector, 1, 0, product, 1);
        cblas_saxpy(SIZE, 0.1F, product, 1, vector, 1);
    }
    return mix(hash, (uint64_t)llroundf(vector[1] * 100));
}

int main(int count, char **arguments) {
    uint64_t hash = 0;
    gsl_matrix *random = gsl_matrix_alloc(SIZE, SIZE);
    for (int round = repetitions(count, arguments, 16); round > 0; round--) {
        for (int i = 0; i < SIZE * SIZE; i++) {
            random->data[i] = next_random() / 4294967296.0;
        }
        hash = iterate_powers(factorize(hash, random), random);
    }
    report("blas", hash);
    return 0;
}
