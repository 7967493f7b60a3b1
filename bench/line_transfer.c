// Measures how long a cache line takes to go from one core to another, for the scheduler's simulation.
//
//     cc -O2 -pthread bench/line_transfer.c -o line_transfer && ./line_transfer

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum { ROUNDS = 200, TRIPS = 500 };

static _Alignas(128) atomic_int ball;

static void *answer(void *unused) {
    for (int turn = 1; turn < 2 * ROUNDS * TRIPS; turn += 2) {
        while (ball != turn) {}
        ball = turn + 1;
    }
    return unused;
}

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

int main(void) {
    pthread_t other;
    pthread_create(&other, NULL, answer, NULL);
    double least = 1e9;
    for (int round = 0, turn = 0; round < ROUNDS; round++) {
        double start = nanoseconds();
        for (int trip = 0; trip < TRIPS; trip++, turn += 2) {
            ball = turn + 1;
            while (ball != turn + 2) {}
        }
        // Each side gets the line twice in a trip: to read it, and to write it.
        double each = (nanoseconds() - start) / (4 * TRIPS);
        if (each < least) least = each;
    }
    printf("%.0f ns\n", least);
}
