/* Prints the single-precision GFLOP/s of all cores' 256-bit FMA units, for comparison with clpeak.
 *
 *     cc -O2 -mavx2 -mfma -fopenmp -o fma_peak bench/fma_peak.c
 */
#include <immintrin.h>
#include <omp.h>
#include <stdio.h>

/* Enough independent chains to fill two units with a latency of up to six cycles. */
enum { CHAINS = 12, STEPS = 20000000, ROUNDS = 20 };

static volatile float sink;

static void multiply_and_add(void) {
    const __m256 factor = _mm256_set1_ps(0.5f), term = _mm256_set1_ps(sink);
    __m256 sums[CHAINS];
    for (int chain = 0; chain < CHAINS; chain++)
        sums[chain] = _mm256_set1_ps((float)chain);
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll CHAINS
        for (int chain = 0; chain < CHAINS; chain++)
            sums[chain] = _mm256_fmadd_ps(sums[chain], factor, term);
    }
    for (int chain = 1; chain < CHAINS; chain++)
        sums[0] = _mm256_add_ps(sums[0], sums[chain]);
    sink = _mm256_cvtss_f32(sums[0]);
}

int main(void) {
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        sink = 1;
        double start = omp_get_wtime();
#pragma omp parallel
        multiply_and_add();
        double rate = 16e-9 * CHAINS * STEPS * omp_get_max_threads() / (omp_get_wtime() - start);
        best = rate > best ? rate : best;
    }
    printf("%.1f GFLOP/s\n", best);
}
