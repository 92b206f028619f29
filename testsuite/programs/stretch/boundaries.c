// Steps run several at once with loops along the boundary between them, and ahead of the use of their residuals.
// Each case also runs on the host. A launch with blocks of one warp is a pass of several steps.
//@ unchecked: it looks at the launches
//@ env: ACC_NOTIFY=1
//@ [nvidia emulate] stderr: case periodic
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case sponge
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case copied
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case copied_whole
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case copied_in_part
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case queued
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case disturbed
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case converged
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case solid
//@ [nvidia emulate] stderr: block=32 queue
#include "time_loop.h"

enum { STEPS = 27 };

static void step(int *restrict v, const int *restrict u, const int *f) {
#pragma acc parallel loop collapse(2) if(on) present(v[0:n * m], u[0:n * m], f[0:n * m])
  for (int j = 1; j < m - 1; j++)
    for (int i = 1; i < n - 1; i++) {
      int at = j * n + i;
      v[at] = (u[at - 1] + 2 * u[at + 1] + 3 * u[at - n] - u[at + n + 1] + f[at] + i - j) & 1023;
    }
}

static void copy(int *restrict u, const int *restrict v, int margin) {
#pragma acc parallel loop collapse(2) if(on) present(v[0:n * m], u[0:n * m])
  for (int j = margin; j < m - margin; j++)
    for (int i = margin; i < n - margin; i++) u[j * n + i] = v[j * n + i];
}

static void column(int *u, int to, int from, int added) {
#pragma acc parallel loop if(on) present(u[0:n * m])
  for (int j = 0; j < m; j++) u[j * n + to] = (u[j * n + from] + added) & 1023;
}

static void row(int *u, int to, int from, int added) {
#pragma acc parallel loop if(on) present(u[0:n * m])
  for (int i = 0; i < n; i++) u[to * n + i] = (u[from * n + i] + added) & 1023;
}

static void periodic(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) {
    column(u, 0, n - 2, 0), column(u, n - 1, 1, 0), row(u, 0, m - 2, t), row(u, m - 1, 1, 0);
    step(v, u, f);
    int *old = u;
    u = v, v = old;
  }
}

// The loops reach into the box, of both arrays, and not at every step.
static void sponge(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) {
    step(v, u, f), column(v, 3, 5, t), row(u, m - 2, m - 4, 1);
    step(u, v, f);
    if (t % 5 == 0) row(u, 2, 1, t);
  }
}

static void copied(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) step(v, u, f), row(v, 1, 2, t), copy(u, v, 1), column(u, 0, 1, 0);
}

static void copied_whole(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) copy(v, u, 0), step(u, v, f);
}

static void copied_in_part(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) step(v, u, f), copy(u, v, 3);
}

// One region has several loops and a lone statement, the copy has one loop, and all are on a queue.
static void queued(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) {
#pragma acc parallel loop collapse(2) async(2) if(on) present(v[0:n * m], u[0:n * m])
    for (int j = 1; j < m - 1; j++)
      for (int i = 1; i < n - 1; i++) v[j * n + i] = (u[j * n + i - 1] + u[(j + 1) * n + i] - u[(j - 1) * n + i]) & 1023;
#pragma acc parallel async(2) if(on) present(v[0:n * m])
    {
#pragma acc loop
      for (int j = 2; j < m - 2; j++) v[j * n] = v[j * n + 1];
#pragma acc loop
      for (int i = 2; i < n - 2; i++) v[i] = v[n + i];
    }
#pragma acc serial async(2) if(on) present(v[0:n * m])
    v[n + 1] = t;
#pragma acc parallel loop async(2) if(on) present(v[0:n * m], u[0:n * m])
    for (int at = 0; at < n * m; at++) u[at] = v[at];
  }
#pragma acc wait(2)
}

// A loop that changes the coefficients, and one in the middle, are not along the boundary.
static void disturbed(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) {
    step(v, u, f), column(v, 0, 1, t), step(u, v, f);
    if (t == 7) row(f, m / 2, 0, t);
    if (t == 19) column(u, n / 2, 1, t);
  }
}

static void solid(int *u, int *v, int *f) {
  int a = n > 1000 ? 207 : 23, b = n > 1000 ? 209 : 19, c = n * m / a / b;
  for (int t = 0; t < STEPS; t++) {
#pragma acc parallel loop collapse(3) if(on) present(v[0:n * m], u[0:n * m])
    for (int k = 1; k < c - 1; k++)
      for (int j = 1; j < b - 1; j++)
        for (int i = 1; i < a - 1; i++) {
          int at = (k * b + j) * a + i;
          v[at] = (u[at - a * b] + u[at + a * b + 1] - u[at - a - 1] + u[at + a]) & 511;
        }
#pragma acc parallel loop collapse(2) if(on) present(v[0:n * m])
    for (int k = 0; k < c; k++)
      for (int j = 0; j < b; j++) v[(k * b + j) * a] = v[(k * b + j) * a + a - 2];
#pragma acc parallel loop collapse(2) if(on) present(v[0:n * m])
    for (int k = 0; k < c; k++)
      for (int i = 0; i < a; i++) v[(k * b + b - 1) * a + i] = v[(k * b + 1) * a + i] ^ t;
    int *old = u;
    u = v, v = old;
  }
}

// Each residual decides whether there is another step, and the loop ends at each place in a pass.
static void converged(int *restrict u, int *restrict v, int *f) {
  for (int last = 16; last < 25; last++)
    for (int t = 0;; t++) {
      int change = t;
#pragma acc parallel loop collapse(2) reduction(max:change) if(on) present(v[0:n * m], u[0:n * m])
      for (int j = 1; j < m - 1; j++)
        for (int i = 1; i < n - 1; i++) {
          int at = j * n + i;
          v[at] = (u[at - 1] * 5 + u[at + n] + u[at - n] * 3) & 0xffffff;
          if (v[at] - u[at] > change) change = v[at] - u[at];
        }
      residuals = residuals * 3 % 1000003 + change;
      if (t == last && last % 2) break;
      copy(u, v, 1);
      if (t == last) break;
    }
}

int main(void) {
  int is_gpu = acc_get_device_type() == acc_device_nvidia;
  n = is_gpu ? 3501 : 131, m = is_gpu ? 2707 : 53;
  CASE(periodic), CASE(sponge), CASE(copied), CASE(copied_whole), CASE(copied_in_part), CASE(queued), CASE(disturbed), CASE(converged);
  m *= is_gpu ? 4 : 1;
  CASE(solid);
}
