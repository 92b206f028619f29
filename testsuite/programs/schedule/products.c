// Products in other loop orders, and over triangles, are tiled too. Only the elements that the loops touch are on the
// device, so a tile that strays is caught.
#include "check.h"
#include <openacc.h>
#include <stdlib.h>

typedef void Nest(int m, int n, int depth, double *c, const double *a, const double *b);

static void scaled_first(int m, int n, int depth, double *c, const double *a, const double *b) {
#pragma acc kernels
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++) c[i * n + j] *= 3;
    //~^ info: Loop fused with the parallelizable loop
    for (int k = 0; k < depth; k++)
      for (int j = 0; j < n; j++) c[i * n + j] += 2 * a[i * depth + k] * b[k * n + j];
    //~^^ info: Cached references to size ... block of 'b'
  }
}

static void factor_between(int m, int n, int depth, double *c, const double *a, const double *b) {
#pragma acc parallel loop
  for (int i = 0; i < m; i++)
    for (int k = 0; k < depth; k++) { //~ info: Cached references to size ... block of 'a'
      double factor = a[i * depth + k] - 1;
      for (int j = 0; j < n; j++) c[i * n + j] += factor * b[k * n + j];
    }
}

static void deep_outermost(int m, int n, int depth, double *c, const double *a, const double *b) {
#pragma acc kernels
  for (int k = 0; k < depth; k++) //~ info: Cached references to size ... block of 'a'
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) c[i * n + j] += a[i * depth + k] * b[k * n + j];
}

// The first rows have no iterations, and their part of `a` is not there.
static void lower_triangle(int m, int n, int depth, double *c, const double *a, const double *b) {
  int rows = m < n ? m : n;
#pragma acc parallel loop copyin(a[3 * depth:(rows - 3) * depth], b[0:(rows - 3) * depth]) copy(c[0:m * n])
  for (int i = 0; i < rows; i++)
#pragma acc loop
    for (int j = 0; j < i - 2; j++) {
      c[i * n + j] *= 2;
      for (int k = 0; k < depth; k++) c[i * n + j] += a[i * depth + k] * b[j * depth + k];
      //~^ info: Cached references to size ... block of 'b'
    }
}

static void upper_triangle(int m, int n, int depth, double *c, const double *a, const double *b) {
#pragma acc parallel loop copyin(a[0:depth * m], b[0:depth * n]) copy(c[0:m * n])
  for (int i = m - 1; i >= 0; i -= 2)
#pragma acc loop
    for (int j = 2 * i - i + 1; j < n; j++) {
      double sum = j;
      for (int k = 0; k < depth; k++) sum += a[k * m + i] * b[k * n + j]; //~ info: Cached references to size ... block of 'a'
      c[i * n + j] = sum;
    }
}

static void triangular_factors(int m, int n, int depth, double *c, const double *a, const double *b) {
  int size = m < depth ? m : depth;
#pragma acc parallel loop collapse(2) copyin(a[0:(size - 1) * depth + size - 1], b[0:size * n]) copy(c[0:m * n])
  for (int i = 0; i < size; i++)
    for (int j = 0; j < n; j++) {
      double product = 1;
      for (int k = j; k < i; k++) product = a[i * depth + k] * b[k * n + j] - product;
      //~^ info: Cached references to size ... block of 'a'
      c[i * n + j] += product;
    }
}

// Each row feeds two results, of which one is summed down the columns.
static void both_ways(int m, int n, int depth, double *restrict c, const double *restrict a, const double *restrict b) {
  double *restrict across = calloc(m, sizeof *across);
#pragma acc kernels
  for (int i = 0; i < m; i++) { //~ info: Loop distributed into
    across[i] = 1;
    for (int j = 0; j < depth; j++) {
      c[j] += b[i] * a[i * depth + j];
      across[i] += a[i * depth + j] * b[j];
    }
  }
  for (int i = 0; i < m; i++) c[n + i] += across[i];
}

// The subscript of `b` moves with both indices, if only in jumps.
static void in_jumps(int m, int n, int depth, double *c, const double *a, const double *b) {
#pragma acc parallel loop collapse(2) copyin(a[0:m * depth], b[0:depth * n + m]) copy(c[0:m * n])
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < depth; k++) c[i * n + j] += a[i * depth + k] * b[k * n + j + (i - i % 4)];
}

// None of these may be turned inside out.
static void kept_in_order(int m, int n, int depth, double *c, const double *a, const double *b) {
#pragma acc parallel loop copy(c[0:m * n]) copyin(a[0:m * depth], b[0:n])
  for (int i = 0; i < m; i++)
    for (int k = 0; k < 3; k++) {
      double first = c[i * n];
      for (int j = 0; j < n; j++) c[i * n + j] += first * a[i * depth + k];
    }
#pragma acc parallel loop copy(c[0:m * n]) copyin(b[0:n])
  for (int i = 0; i < m; i++) {
    double last = 1;
    for (int j = 0; j < n; j++) c[i * n + j] += last = b[j];
    for (int j = 0; j < n; j++) c[i * n + j] -= last;
  }
}

static double expected(int nest, int m, int n, int depth, int i, int j, const double *c, const double *a, const double *b) {
  double old = c[i * n + j], sum = 0;
  switch (nest) {
  case 0:
  case 2:
    for (int k = 0; k < depth; k++) sum += a[i * depth + k] * b[k * n + j];
    return nest ? old + sum : 3 * old + 2 * sum;
  case 1:
    for (int k = 0; k < depth; k++) sum += (a[i * depth + k] - 1) * b[k * n + j];
    return old + sum;
  case 3:
    if (i >= n || j >= i - 2) return old;
    for (int k = 0; k < depth; k++) sum += a[i * depth + k] * b[j * depth + k];
    return 2 * old + sum;
  case 4:
    for (int k = 0; k < depth; k++) sum += a[k * m + i] * b[k * n + j];
    return (m - 1 - i) % 2 == 0 && j > i ? j + sum : old;
  case 5:
    if (i >= depth) return old;
    sum = 1;
    for (int k = j; k < i; k++) sum = a[i * depth + k] * b[k * n + j] - sum;
    return old + sum;
  case 6:
    if (i == 0 && j < depth)
      for (int row = 0; row < m; row++) sum += b[row] * a[row * depth + j];
    int row = i * n + j - n;
    if (row < 0 || row >= m) return old + sum;
    for (int k = 0; k < depth; k++) sum += a[row * depth + k] * b[k];
    return old + 1 + sum;
  case 7:
    for (int k = 0; k < depth; k++) sum += a[i * depth + k] * b[k * n + j + i / 4 * 4];
    return old + sum;
  default:
    sum = c[i * n];
    for (int k = 0; k < 3; k++) old += sum * a[i * depth + k], sum += sum * a[i * depth + k];
    return old + b[j] - b[n - 1];
  }
}

static double *filled(int count, int seed) {
  double *made = malloc(count * sizeof *made);
  for (int at = 0; at < count; at++) made[at] = (at * seed + at / 7) % 11 - 5;
  return made;
}

int main(void) {
  Nest *nests[] = {scaled_first, factor_between, deep_outermost, lower_triangle, upper_triangle, triangular_factors, both_ways, in_jumps, kept_in_order};
  // A GPU takes tiles only where there are many.
  int large = acc_get_device_type() == acc_device_nvidia;
  int sizes[][3] = {{large ? 1031 : 141, large ? 907 : 133, large ? 811 : 139}, {7, 5, 4}};
  for (int size = 0; size < 2; size++)
    for (int nest = 0; nest < sizeof nests / sizeof *nests; nest++) {
      int m = sizes[size][0], n = sizes[size][1], depth = nest == 5 || size ? sizes[size][2] : 21;
      double *a = filled(m * depth, 3), *b = filled(depth * n + m, 5), *got = filled(m * n, 7), *old = filled(m * n, 7);
      nests[nest](m, n, depth, got, a, b);
      for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++) CHECK_EQUAL(got[i * n + j], expected(nest, m, n, depth, i, j, old, a, b));
    }
}
