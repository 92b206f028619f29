// A residual in a region of its own is worked out ahead, in the stencil's passes. A launch with blocks of one warp is a pass.
//@ unchecked: it looks at the launches
//@ env: ACC_NOTIFY=1
//@ [nvidia emulate] stderr: case copying
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case swapped
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case rare
//@ [nvidia emulate] stderr: block=32 queue
#include "time_loop.h"

static void step(int *restrict v, const int *restrict u) {
#pragma acc parallel loop collapse(2) if(on) present(v[0:n * m], u[0:n * m])
  for (int j = 1; j < m - 1; j++)
    for (int i = 1; i < n - 1; i++) v[j * n + i] = (u[j * n + i - 1] * 5 + u[j * n + i + n] + u[j * n + i - n] * 3) & 0xffffff;
}

static void note(int change) { residuals = residuals * 3 % 1000003 + change; }

// The loop ends at each place in a pass, before or after the copy.
static void copying(int *u, int *v, int *f) {
  for (int last = 18; last < 27; last++)
    for (int t = 0; t <= last; t++) {
      step(v, u);
      if (t == last && last % 2) break;
      int change = t;
#pragma acc parallel loop collapse(2) reduction(max:change) if(on) present(v[0:n * m], u[0:n * m])
      for (int j = 1; j < m - 1; j++)
        for (int i = 1; i < n - 1; i++) {
          if (v[j * n + i] - 2 * u[j * n + i] > change) change = v[j * n + i] - 2 * u[j * n + i];
          u[j * n + i] = v[j * n + i];
        }
      note(change);
    }
}

static unsigned distance(const int *u, const int *v) {
  unsigned total = 0;
#pragma acc parallel loop collapse(2) reduction(+:total) if(on) present(v[0:n * m], u[0:n * m])
  for (int j = 1; j < m - 1; j++)
    for (int i = 1; i < n - 1; i++) total += abs(u[j * n + i] - v[j * n + i]);
  return total;
}

// The arrays come in either order, and once the residual is of other data.
static void swapped(int *u, int *v, int *f) {
  for (int t = 0; t < 60; t++) {
    step(v, u);
    note(t == 40 ? distance(f, v) : t % 3 ? distance(u, v) : distance(v, u));
    int *old = u;
    u = v, v = old;
  }
}

static void rare(int *u, int *v, int *f) {
  for (int t = 0; t < 40; t++) {
    step(v, u), step(u, v);
    if (t % 9 == 0) note(distance(u, v));
  }
}

int main(void) {
  int is_gpu = acc_get_device_type() == acc_device_nvidia;
  n = is_gpu ? 3501 : 71, m = is_gpu ? 1707 : 33;
  CASE(copying), CASE(swapped), CASE(rare);
}
