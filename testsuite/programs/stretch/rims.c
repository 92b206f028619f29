// Steps run several at once where the stencil treats its own boundary, or is not written plainly.
// A launch with blocks of one warp is such a pass.
//@ unchecked: it looks at the launches
//@ env: ACC_NOTIFY=1
//@ [nvidia emulate] stderr: case wrapped
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case clamped
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case heated
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case guarded
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case branching
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case row
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case ring
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case looping
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case masked
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case levels
//@ [nvidia emulate] stderr: block=32 queue
//@ [nvidia emulate] stderr: case far_reading
#include "time_loop.h"

enum { STEPS = 27 };

#define EACH_CELL \
  _Pragma("acc parallel loop collapse(2) if(on) present(u[0:n * m], v[0:n * m], f[0:n * m])") \
  for (int j = 0; j < m; j++) \
    for (int i = 0; i < n; i++)
#define SWAP { int *old = u; u = v, v = old; }

static void wrapped(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) {
    EACH_CELL {
      int left = i - 1, below = (j + m - 2) % m;
      if (left < 0) left = n - 1;
      v[j * n + i] = (u[j * n + left] + 2 * u[j * n + (i + 1) % n] + 3 * u[below * n + left] + u[(j + 1) % m * n + i]) & 1023;
    }
    SWAP
  }
}

// The coefficients are clamped too, and a copy takes the place of the swap.
static void clamped(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) {
    EACH_CELL {
      int right = i < n - 1 ? i + 1 : i, above = j == 0 ? 1 : j - 1;
      v[j * n + i] = (u[j * n + right] * f[above * n + i] + u[above * n + i] + u[j * n + i]) & 1023;
    }
    EACH_CELL u[j * n + i] = v[j * n + i];
  }
}

// One face changes with time, one is left alone, and the others keep their values.
static void heated(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) {
    EACH_CELL {
      int at = j * n + i;
      if (j == 0) v[at] = f[t * n + i] + t;
      else if (i == 0 || i == n - 1) v[at] = u[at];
      else if (j < m - 1) v[at] = (u[at - 1] + 2 * u[at + 1] + 3 * u[at - n] + 4 * u[at + n]) & 1023;
    }
    SWAP
  }
}

static void guarded(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) {
    EACH_CELL if (i > 0 && i < n - 1 && j > 0 && j < m - 1) v[j * n + i] = (u[j * n + i - n] + 2 * u[j * n + i + 1]) & 1023;
    SWAP
  }
}

static void branching(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) {
    EACH_CELL {
      int sum = u[(j + 1) % m * n + i] + u[j * n + (i + n - 1) % n] + u[j * n + i];
      if (sum & 1) v[j * n + i] = (3 * sum + 1) & 1023;
      else v[j * n + i] = sum >> 1;
    }
    SWAP
  }
}

// A cell of the rim that reads the middle of the box needs single steps.
static void far_reading(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) {
    EACH_CELL v[j * n + i] = (u[(j > 0 ? j - 1 : m / 2) * n + i] + 2 * u[j * n + (i + 1) % n]) & 1023;
    SWAP
  }
}

static void row(int *u, int *v, int *f) {
  for (int t = 0; t < 2 * STEPS; t++) {
#pragma acc parallel loop if(on) present(u[0:n * m], v[0:n * m], f[0:n * m])
    for (int at = 2; at < n * m - 1; at++) v[at] = (u[at - 2] + 2 * u[at + 1] + f[at]) & 1023;
    SWAP
  }
}

static void ring(int *u, int *v, int *f) {
  for (int t = 0, count = n * m; t < 2 * STEPS; t++) {
#pragma acc parallel loop if(on) present(u[0:n * m], v[0:n * m])
    for (int at = 0; at < count; at++) v[at] = (u[at ? at - 1 : count - 1] + 2 * u[(at + 1) % count]) & 1023;
    SWAP
  }
}

static void looping(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) {
    EACH_CELL {
      int sum = 0;
      for (int b = -1; b <= 1; b++)
        for (int a = 0; a <= 1; a++)
          if (a || b) sum += (b + 2) * u[(j + b + m) % m * n + (i + a) % n];
      v[j * n + i] = sum & 1023;
    }
    SWAP
  }
}

static void masked(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) {
#pragma acc parallel loop collapse(2) if(on) present(u[0:n * m], v[0:n * m], f[0:n * m])
    for (int j = 1; j < m - 1; j++)
      for (int i = 1; i < n - 1; i++) {
        int at = j * n + i;
        v[at] = f[at] % 5 ? (u[at - 1] + 2 * u[at + n] + 3 * u[at - n] + f[at + 1]) & 1023 : u[at];
      }
    SWAP
  }
}

// The first term is always zero, but its cell is still read when a spare array takes the place of `u`.
static void weightless(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) {
#pragma acc parallel loop collapse(2) if(on) present(u[0:n * m], v[0:n * m])
    for (int j = 1; j < m - 1; j++)
      for (int i = 0; i < n; i++) {
        int sum = 1;
        for (int r = -1; r <= 1; r++) sum += (r + 1) * u[(j + r) * n + i];
        v[j * n + i] = sum & 1023;
      }
#pragma acc parallel loop collapse(2) if(on) present(u[0:n * m], v[0:n * m])
    for (int j = 1; j < m - 1; j++)
      for (int i = 0; i < n; i++) u[j * n + i] = v[j * n + i];
  }
}

// So is the corner, which no cell inside has for a neighbour.
static void early_load(int *u, int *v, int *f) {
  for (int t = 0; t < STEPS; t++) {
    EACH_CELL {
      double own = u[j * n + i];
      if (i > 0 && i < n - 1 && j > 0 && j < m - 1) v[j * n + i] = own > u[j * n + i - n] ? u[j * n + i + n] : t % 2 + 3;
    }
    EACH_CELL if (i > 0 && i < n - 1 && j > 0 && j < m - 1) u[j * n + i] = v[j * n + i];
  }
}

// The second array follows the first, so they are two planes of one.
static void levels(int *u, int *v, int *f) {
  int (*planes)[m][n] = (void *)u;
  for (int t = 0; t < STEPS; t++) {
    int old = t % 2;
#pragma acc parallel loop collapse(2) if(on) present(planes[0:2])
    for (int j = 1; j < m - 1; j++)
      for (int i = 1; i < n - 1; i++) planes[1 - old][j][i] = (planes[old][j - 1][i] + 2 * planes[old][j][i + 1] + 1) & 1023;
  }
}

int main(void) {
  int is_gpu = acc_get_device_type() == acc_device_nvidia;
  n = is_gpu ? 3501 : 131, m = is_gpu ? 2707 : 67;
  CASE(wrapped), CASE(clamped), CASE(heated), CASE(guarded), CASE(branching), CASE(row), CASE(ring);
  CASE(looping), CASE(masked), CASE(levels), CASE(far_reading), CASE(weightless), CASE(early_load);
}
