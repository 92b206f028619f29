// Nests that look as if they could be turned, tiled or carried in registers, and in which that would go wrong.
#include "check.h"
#include <openacc.h>

enum { N = 301, M = 37 };
static double a[N][N], b[N][N], c[N][N], want[N][N], table[8];
static int kinds[N][N], cursors[N];

static void start(void) {
  for (int i = 0; i < N; i++) {
    cursors[i] = 0;
    table[i % 8] = i % 8;
    for (int j = 0; j < N; j++) a[i][j] = (i * 3 + j * 7) % 17, b[i][j] = (i + j * 5) % 7, c[i][j] = want[i][j] = kinds[i][j] = (i + j) % 5;
  }
}

static void compare(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) CHECK_EQUAL(c[i][j], want[i][j]);
}

static void address_of_the_last_element(int n, int m) {
  start();
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    for (int k = 1; k < m; k++) {
      const double *near = k % 2 ? &c[i][k - 1] : &b[i][k];
      c[i][k] = (int)(c[i][k - 1] + near[2]) % 17;
    }
  for (int i = 0; i < n; i++)
    for (int k = 1; k < m; k++) want[i][k] = (int)(want[i][k - 1] + (k % 2 ? want[i][k + 1] : b[i][k + 2])) % 17;
  compare();
}

static void cursor_that_moves(int n, int m) {
  start();
#pragma acc parallel loop copy(a, c, cursors)
  for (int i = 0; i < n; i++)
    for (int k = 0; k < m; k++) {
      double value = a[i][k + cursors[i]];
      c[i][k] = value;
      if (value > 12) cursors[i]++;
    }
  for (int i = 0; i < n; i++)
    for (int k = 0, cursor = 0; k < m; k++) cursor += (want[i][k] = a[i][k + cursor]) > 12;
  compare();
}

static void subscript_that_is_overwritten(int n, int m) {
  start();
#pragma acc parallel loop collapse(2) copy(a, b, c, kinds, table)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = table[kinds[i][j]];
      kinds[i][j] = -100000000;
      for (int k = 0; k < m; k++) sum += a[i][k] * b[j][k];
      c[i][j] = sum;
    }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < m; k++) want[i][j] += a[i][k] * b[j][k];
  compare();
}

static void bounds_behind_guards(int n, int zero) {
  int lengths[8] = {20, 21, 22, 23, 24, 25, 26, 27};
  start();
#pragma acc kernels copy(a, c)
  {
    for (int k = 0; k < n; k++)
      if (zero > 0)
        for (int i = 0; i < n / zero; i++) c[0][i] += a[k][i];
    for (int k = 0; k < zero; k++)
      for (int i = 0; i < n / zero; i++) c[1][i] += a[k][i];
  }
#pragma acc parallel loop copy(b, c, lengths)
  for (int j = 0; j < n; j++)
    if (j < 8) {
#pragma acc loop
      for (int i = 0; i < lengths[j]; i++) c[j][i] += 1;
#pragma acc loop
      for (int i = 0; i < lengths[j]; i++) b[j][i] += 2;
    }
  for (int j = 0; j < 8; j++)
    for (int i = 0; i < lengths[j]; i++) want[j][i] += 1;
  compare();
}

#define SWAPS b[i][j] = a[i][j], a[i][j] = b[i][j], b[i][j] = a[i][j], a[i][j] = b[i][j];

static void condition_read_again(int n) {
  start();
#pragma acc parallel loop collapse(2) copy(a, b, c)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      while (c[j][i] > 3) c[j][i] = 1;
      SWAPS SWAPS SWAPS SWAPS SWAPS SWAPS SWAPS SWAPS
    }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) want[i][j] = want[i][j] > 3 ? 1 : want[i][j];
  compare();
}

int main(int count, char **arguments) {
  int n = acc_get_device_type() == acc_device_nvidia ? N : 75;
  address_of_the_last_element(n, M);
  cursor_that_moves(n, M);
  subscript_that_is_overwritten(n, M);
  bounds_behind_guards(n, count - 1);
  condition_read_again(n);
}
