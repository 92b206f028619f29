// While one thread's sweeps are held back, all of another thread's launches still run.
//@ flags: -pthread
#include "check.h"
#include <pthread.h>

enum { N = 40, COUNT = 64, STEPS = 150 };
static int u[N][N], v[N][N], w[COUNT], launches, is_over;

static void *count(void *unused) {
#pragma acc data copy(w)
  do {
#pragma acc parallel loop
    for (int i = 0; i < COUNT; i++) w[i]++;
    launches++;
  } while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED));
  return unused;
}

static void step(int (*restrict to)[N], int (*restrict from)[N]) {
#pragma acc parallel loop collapse(2) present(to[0:N], from[0:N])
  for (int j = 1; j < N - 1; j++)
    for (int i = 1; i < N - 1; i++) to[j][i] = from[j][i] + from[j - 1][i] - from[j + 1][i] + 1 & 255;
#pragma acc parallel loop present(to[0:N])
  for (int i = 0; i < N; i++) to[0][i] = to[N - 1][i] = to[1][i];
}

int main(void) {
  pthread_t other;
  CHECK(pthread_create(&other, 0, count, 0) == 0);
#pragma acc data copy(u, v)
  for (int t = 0; t < STEPS; t++) step(v, u), step(u, v);
  __atomic_store_n(&is_over, 1, __ATOMIC_RELAXED);
  pthread_join(other, 0);
  for (int i = 0; i < COUNT; i++) CHECK_EQUAL(w[i], launches);
  CHECK_EQUAL(u[N / 2][N / 2], 2 * STEPS & 255);
}
