/* Prints the single-precision GFLOP/s of all cores' widest FMA units, for comparison with clpeak.
 *
 *     cc -O2 -march=native -fopenmp -o fma_peak bench/fma_peak.c
 */
#include <immintrin.h>
#include <omp.h>
#include <stdio.h>

/* Enough independent chains to fill two units with a latency of up to six cycles. */
enum { CHAINS = 12, STEPS = 20000000, ROUNDS = 20 };

#ifdef __AVX512F__
typedef __m512 floats;
#define splat _mm512_set1_ps
#define fmadd _mm512_fmadd_ps
#else
typedef __m256 floats;
#define splat _mm256_set1_ps
#define fmadd _mm256_fmadd_ps
#endif

static volatile float sink;

static void multiply_and_add(void) {
    const floats factor = splat(0.5f), term = splat(sink);
    floats sums[CHAINS];
    for (int chain = 0; chain < CHAINS; chain++)
        sums[chain] = splat((float)chain);
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll CHAINS
        for (int chain = 0; chain < CHAINS; chain++)
            sums[chain] = fmadd(sums[chain], factor, term);
    }
    for (int chain = 1; chain < CHAINS; chain++)
        sums[0] += sums[chain];
    sink = sums[0][0];
}

int main(void) {
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        sink = 1;
        double start = omp_get_wtime();
#pragma omp parallel
        multiply_and_add();
        double each = 2e-9 * (sizeof(floats) / sizeof(float)) * CHAINS * STEPS;
        double rate = each * omp_get_max_threads() / (omp_get_wtime() - start);
        best = rate > best ? rate : best;
    }
    printf("%.1f GFLOP/s\n", best);
}
