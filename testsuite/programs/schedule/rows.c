// Rows that start anywhere in a line of memory, values carried down columns, and totals from very many blocks.
#include "check.h"
#include <math.h>
#include <openacc.h>
#include <stdlib.h>

static double *filled(long count) {
  double *made = malloc(count * sizeof *made);
  for (long at = 0; at < count; at++) made[at] = (at * 7 + at / 5) % 13 - 6;
  return made;
}

static void interior(int m, int n, int edge) {
  double *old = filled((long)m * n), *new = filled((long)m * n), largest = 0, sum = 0, want_largest = 0, want_sum = 0;
  float *copy = calloc(m * n, sizeof *copy);
  long count = 5;
#pragma acc parallel loop collapse(2) reduction(max:largest) reduction(+:count) copyin(old[0:m * n]) copy(new[0:m * n])
  for (int i = 1; i < m - 1; i++)
    for (int j = edge; j < n - 1; j++) {
      new[i * n + j] += old[(i - 1) * n + j] + old[(i + 1) * n + j];
      largest = fmax(largest, new[i * n + j] + i % 37);
      count += j;
    }
#pragma acc kernels copyin(old[0:m * n]) copy(copy[0:m * n])
  {
    for (int i = m - 1; i > 0; i--)
      for (int j = edge; j < n; j++) copy[i * n + j] += old[i * n + j];
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) sum += copy[i * n + j] *= 2;
  }
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      int at = i * n + j, is_inside = i > 0 && i < m - 1 && j >= edge && j < n - 1;
      CHECK_EQUAL(new[at], old[at] + (is_inside ? old[at - n] + old[at + n] : 0));
      CHECK_EQUAL(copy[at], i > 0 && j >= edge ? 2 * old[at] : 0);
      if (is_inside) want_largest = fmax(want_largest, new[at] + i % 37), count -= j;
      want_sum += copy[at];
    }
  CHECK_EQUAL(largest, want_largest);
  CHECK_EQUAL(sum, want_sum);
  CHECK_EQUAL(count, 5);
  free(old), free(new), free(copy);
}

static void sweeps(int levels, int n, double *restrict x, double *restrict y, const double *restrict source) {
#pragma acc parallel loop copy(x[0:levels * n], y[0:levels * n]) copyin(source[0:levels * n])
  for (int i = 0; i < n; i++) {
    for (int k = 1; k < levels; k++) {
      y[k * n + i] = y[(k - 1) * n + i] - x[(k - 1) * n + i];
      x[k * n + i] = source[k * n + i] - x[(k - 1) * n + i];
      x[(k - 1) * n + i] += 0;
    }
    for (int k = levels - 2; k >= 0; k--) {
      double above = x[(k + 1) * n + i];
      x[k * n + i] += above;
      y[k * n + i] += y[(k + 1) * n + i] + x[(k + 1) * n + i];
    }
  }
}

static void columns(int levels, int n) {
  double *x = filled(levels * n), *y = filled(levels * n), *u = filled(levels * n), *v = filled(levels * n), *source = filled(levels * n);
  sweeps(levels, n, x, y, source);
  for (int at = n; at < levels * n; at++) v[at] = v[at - n] - u[at - n], u[at] = source[at] - u[at - n];
  for (int at = (levels - 1) * n - 1; at >= 0; at--) u[at] += u[at + n], v[at] += v[at + n] + u[at + n];
  for (int at = 0; at < levels * n; at++) CHECK(x[at] == u[at] && y[at] == v[at]);
}

static void tallies(int n) {
  double *values = filled(n), totals[2] = {1, 2}, want[2] = {1, 2}, bins[7] = {0};
  int negatives = 3, *nowhere = NULL;
#pragma acc parallel loop copyin(values[0:n]) copy(totals, negatives) reduction(+:bins) deviceptr(nowhere)
  for (int i = 0; i < n; i++) {
    bins[i % 7] += 1;
#pragma acc atomic
    totals[0] += values[i];
    if (values[i] < 0) {
#pragma acc atomic
      totals[1] -= values[i];
#pragma acc atomic
      negatives++;
    }
  }
#pragma acc parallel loop copyin(values[0:n]) deviceptr(nowhere)
  for (int i = 0; i < n; i++)
    if (values[i] > 100) {
#pragma acc atomic
      nowhere[0]++;
    }
  for (int i = 0; i < n; i++) want[0] += values[i], want[1] -= fmin(values[i], 0), negatives -= values[i] < 0, bins[i % 7]--;
  CHECK(totals[0] == want[0] && totals[1] == want[1] && negatives == 3);
  for (int bin = 0; bin < 7; bin++) CHECK_EQUAL(bins[bin], 0);
}

static void short_rows(int count, int width) {
  int (*cells)[5][3] = calloc(count, sizeof *cells), *flat = calloc(count * width, sizeof *flat);
#pragma acc parallel loop collapse(3) copy(cells[0:count])
  for (int item = 0; item < count; item++)
    for (int i = 0; i < 5; i++)
      for (int j = 2; j >= 0; j--) cells[item][i][j] += item * 15 + i * 3 + j;
#pragma acc parallel loop collapse(2) copy(flat[0:count * width])
  for (int item = 0; item < count; item++)
    for (int j = 0; j < width; j++) flat[item * width + j] += item * width + j;
  // These loops share one axis, and leave none for the workers.
#pragma acc parallel loop collapse(3) num_workers(2) copy(cells[0:count])
  for (int item = 0; item < count; item++)
    for (int i = 0; i < 5; i++)
      for (int j = 0; j < 3; j++) {
#pragma acc atomic
        cells[item][i][j] += 7;
      }
  for (int at = 0; at < count * 15; at++) CHECK_EQUAL(cells[at / 15][at / 3 % 5][at % 3], at + 7);
  for (int at = 0; at < count * width; at++) CHECK_EQUAL(flat[at], at);
}

int main(void) {
  short_rows(3, 37);
  short_rows(100003, 11);
  int is_gpu = acc_get_device_type() == acc_device_nvidia;
  for (int edge = 0; edge < 20; edge += 3) interior(5 + edge, 131, edge);
  interior(3, 2, 0);
  interior(301, 259, 1);
  // More blocks than finish a reduction by themselves, and on a GPU more than one launch has.
  interior(is_gpu ? 540001 : 33011, 129, 1);
  columns(1, 5);
  columns(19, 301);
  tallies(20011);
}
