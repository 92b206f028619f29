// Sweeps that follow each other run several steps at once, and copies back become swaps. Each case also runs on the host.
//@ unchecked: it counts the launches
//@ [nvidia emulate] stdout: swapped 1, copied 1, reduced 1, solid 1, one region 1
#include "check.h"
#include <openacc.h>
#include <string.h>

enum { STEPS = 20 };
static int on, n, m;

static void step(int *restrict v, const int *restrict u, const int *f, int bias) {
#pragma acc parallel loop collapse(2) if(on)
  for (int j = 1; j < m - 1; j++)
    for (int i = 1; i < n - 1; i++) {
      int at = j * n + i;
      v[at] = (u[at - 1] + 2 * u[at + 1] + 3 * u[at - n] - u[at + n + 1] + f[at] + i - j + bias) & 1023;
    }
}

static void copy(int *restrict u, const int *restrict v) {
#pragma acc parallel loop collapse(2) if(on)
  for (int j = 1; j < m - 1; j++)
    for (int i = 1; i < n - 1; i++) u[j * n + i] = v[j * n + i];
}

static void swapped(int *u, int *v, int *f) {
  for (int t = 0; t < 2 * STEPS; t++) {
    step(v, u, f, 1);
    int *old = u;
    u = v, v = old;
  }
}

// A scalar changes, a step reads its source under a second name, and the host looks.
static void disturbed(int *u, int *v, int *f) {
  for (int t = 0; t < 8; t++) {
    step(v, u, t == 6 ? u : f, t / 3), step(u, v, f, t / 3);
    if (t == 4) f[n + 5] = u[n + 6] + v[n + 6];
  }
}

static void copied(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) step(v, u, f, 2), copy(u, v);
}

// It ends between a sweep and its copy.
static void reduced(int *restrict u, int *restrict v, int *f) {
  long all = 0;
  for (int t = 0;; t++) {
    long sum = 0;
#pragma acc parallel loop collapse(2) reduction(+:sum) if(on)
    for (int j = 1; j < m - 1; j++)
      for (int i = 1; i < n - 1; i++) {
        v[j * n + i] = (u[j * n + i - 1] + u[(j + 1) * n + i]) & 255;
        sum += v[j * n + i] - u[j * n + i];
      }
    all += sum * t;
    if (t == STEPS) break;
    copy(u, v);
  }
  f[0] = all;
}

static void solid_step(int a, int b, int c, int (*restrict v)[b][a], int (*restrict u)[b][a]) {
#pragma acc parallel loop collapse(3) if(on)
  for (int k = 1; k < c - 1; k++)
    for (int j = 1; j < b - 1; j++)
      for (int i = 1; i < a - 1; i++) v[k][j][i] = (u[k - 1][j][i] + u[k + 1][j][i + 1] - u[k][j - 1][i - 1] + u[k][j + 1][i]) & 511;
}

static void solid(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) solid_step(n / 9, 35, m / 4, (void *)v, (void *)u), solid_step(n / 9, 35, m / 4, (void *)u, (void *)v);
}

// It reads nothing of its box's first row, which is therefore not on the device.
static void one_sided(int *u, int *v, int *f) {
  for (int t = 0; t < 2 * STEPS; t++) {
#pragma acc parallel loop collapse(2) if(on)
    for (int j = 2; j < m - 2; j++)
      for (int i = 1; i < n - 1; i++) v[j * n + i] = (u[(j + 1) * n + i] + 1) & 255;
    int *old = u;
    u = v, v = old;
    if (t % 11 == 10) u[0] = 7;
  }
}

static void one_region(int *restrict u, int *restrict v, int *f) {
#pragma acc kernels copy(u[0:n * m], v[0:n * m]) if(on)
  for (int t = 0; t < STEPS; t++) {
    for (int j = 2; j < m - 2; j++)
      for (int i = 2; i < n - 2; i++) v[j * n + i] = (u[j * n + i - 2] + u[(j + 2) * n + i] - u[(j - 1) * n + i]) & 255;
    for (int j = 2; j < m - 2; j++)
      for (int i = 2; i < n - 2; i++) u[j * n + i] = (v[j * n + i - 2] + v[(j + 2) * n + i] - v[(j - 1) * n + i]) & 255;
  }
}

// Says whether it took clearly fewer launches than the 40 that the source has. A large reduction ends in a second launch.
static int check(void (*run)(int *, int *, int *)) {
  int count = n * m, *sides[2];
  long launches = acc_kernels();
  for (on = 0; on < 2; on++) {
    int *all = sides[on] = malloc(3 * count * sizeof(int));
    for (int at = 0; at < 3 * count; at++) all[at] = at % 1009 * 31 % 257;
    run(all, all + count, all + 2 * count);
  }
  for (int at = 0; at < 3 * count; at++) CHECK_EQUAL(sides[1][at], sides[0][at]);
  free(sides[0]), free(sides[1]);
  return acc_kernels() - launches < 30 + (run == reduced && n > 1000 ? STEPS + 1 : 0);
}

int main(void) {
  int is_gpu = acc_get_device_type() == acc_device_nvidia;
  n = is_gpu ? 4001 : 581, m = is_gpu ? 2707 : 53;
  int first = check(swapped), second = check(copied), third = check(reduced);
  int rows = m;
  m *= is_gpu ? 4 : 1;
  int fourth = check(solid);
  m = rows;
  printf("swapped %d, copied %d, reduced %d, solid %d, one region %d\n", first, second, third, fourth, check(one_region));
  check(disturbed), check(copied), check(one_sided);
}
