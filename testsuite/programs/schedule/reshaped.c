// The other forms of a nest, at sizes that choose them on the emulator and on a large GPU. All values are whole numbers.
//@ env: ACC_NOTIFY=1
//@ [emulate] stderr: function=long_rows ... block=32x
//@ [emulate] stderr: function=few_gangs ... grid=33 block=128
#include "check.h"
#include <stdlib.h>
#include <string.h>

static int scale;

static double *filled(long count, int seed) {
  double *values = malloc(count * sizeof *values);
  for (long i = 0; i < count; i++) values[i] = (i * 7 + seed) % 11 - 4;
  return values;
}

static void long_rows(void) {
  int rows = 9001, *start = calloc(rows + 1, sizeof *start), odd = 0, want_odd = 0;
  for (int r = 0; r < rows; r++) start[r + 1] = start[r] + (r % 3000 == 7 ? 17003 : r % 1000 == 8 ? 700 : r % 5);
  int count = start[rows];
  double *value = filled(count, 1), *y = filled(rows, 2), *marks = calloc(count, sizeof *marks);
#pragma acc data copyin(start[0:rows + 1], value[0:count]) copy(y[0:rows], marks[0:count])
  for (int twice = 0; twice < 2; twice++) {
#pragma acc parallel loop reduction(+:odd)
    for (int r = 0; r < rows; r++) { //~ info: Rows that are far longer than the mean
      int first = start[r];
      y[r] += 1;
      double sum = 0;
#pragma acc loop reduction(+:sum)
      for (int k = first; k < start[r + 1]; k++) sum += value[k];
      y[r] += sum;
      odd += (int)sum & 1;
    }
#pragma acc parallel loop
    for (int r = 0; r < rows; r++) //~ info: Rows that are far longer than the mean
      if (r != 3007) {
#pragma acc loop
        for (int k = start[r]; k < start[r + 1]; k++) marks[k] += r;
      }
  }
  for (int r = 0; r < rows; r++) {
    double sum = 0;
    for (int k = start[r]; k < start[r + 1]; k++) {
      sum += value[k];
      CHECK_EQUAL(marks[k], r == 3007 ? 0 : 2 * r);
    }
    CHECK_EQUAL(y[r], (r * 7 + 2) % 11 - 4 + 2 * (1 + sum));
    want_odd += 2 * ((int)sum & 1);
  }
  CHECK_EQUAL(odd, want_odd);
}

static void few_gangs(int rows, int n, int steps) {
  double(*restrict x)[n] = (void *)filled(rows * n, 3), (*want)[n] = (void *)filled(rows * n, 3), total = 0, want_total = 0;
#pragma acc parallel loop gang vector_length(128) copy(x[0:rows]) reduction(+:total)
  for (int r = 0; r < rows; r++) {
    double ends[2] = {x[r][0], x[r][n - 1]};
    for (int step = 0; step < steps; step++) {
      double sum = 0, most = -99;
#pragma acc loop vector reduction(+:sum) reduction(max:most)
      for (int i = r; i < n; i++) sum += x[r][i], most = x[r][i] > most ? x[r][i] : most;
      total += sum;
      if (r != 1) {
#pragma acc loop vector
        for (int i = 0; i < n; i++) x[r][i] += most + ends[i & 1] + step;
      }
    }
  }
  for (int r = 0; r < rows; r++) {
    double ends[2] = {want[r][0], want[r][n - 1]};
    for (int step = 0; step < steps; step++) {
      double most = -99;
      for (int i = r; i < n; i++) want_total += want[r][i], most = want[r][i] > most ? want[r][i] : most;
      for (int i = 0; i < n && r != 1; i++) want[r][i] += most + ends[i & 1] + step;
    }
  }
  CHECK(total == want_total && !memcmp(x, want, rows * sizeof *x));
}

static void boxes(int count, int p) {
  double(*restrict u)[p][p] = (void *)filled(count * p * p, 1), (*restrict out)[p][p] = (void *)filled(count * p * p, 2);
  double(*restrict d)[p] = (void *)filled(p * p, 3), total = 0, want_total = 0;
#pragma acc parallel loop collapse(3) copyin(u[0:count], d[0:p]) copy(out[0:count]) reduction(+:total)
  for (int e = 0; e < count; e++) //~ info: Loop unrolled and jammed
    for (int j = p - 1; j >= 0; j--)
      for (int i = 0; i < p; i++) {
        double r = 0, s = 0;
        for (int l = 0; l < p; l++) r += d[i][l] * u[e][j][l], s += d[j][l] * u[e][l][i];
        out[e][j][i] += r + 2 * s;
        total += r;
      }
  for (int at = 0; at < count * p * p; at++) {
    int e = at / p / p, j = at / p % p, i = at % p;
    double want = (at * 7 + 2) % 11 - 4;
    for (int l = 0; l < p; l++) want += d[i][l] * u[e][j][l] + 2 * d[j][l] * u[e][l][i], want_total += d[i][l] * u[e][j][l];
    CHECK_EQUAL(out[e][j][i], want);
  }
  CHECK_EQUAL(total, want_total);
}

// Rows of odd and of even length, a slab that starts inside its array, and one that leaves no room.
static void slabs(int count, int p) {
  double *u = filled((long)count * p * p, 1), *d = filled(p * p, 3), *restrict out = filled((long)count * p * p, 2);
#pragma acc parallel loop gang copyin(u[p:count * p * p - p], d[0:p * p]) copy(out[0:count * p * p])
  for (int e = 0; e < count; e++) { //~ info: Small blocks of 'd', 'u' cached
    double first = d[e % p];
#pragma acc loop vector collapse(2)
    for (int j = 1; j < p; j++)
      for (int i = 0; i < p; i++) {
        double r = first;
        for (int l = 1; l < p; l++) r += d[i * p + l] * u[(e * p + j) * p + l] + u[(e * p + l) * p + i];
        out[(e * p + j) * p + i] = r;
      }
#pragma acc loop vector
    for (int i = 0; i < p; i++) out[e * p * p + i] = u[(e * p + p - 1) * p + i];
  }
  for (int e = 0; e < count; e++)
    for (int j = 0; j < p; j++)
      for (int i = 0; i < p; i++) {
        double r = d[e % p];
        for (int l = 1; l < p; l++) r += d[i * p + l] * u[(e * p + j) * p + l] + u[(e * p + l) * p + i];
        CHECK_EQUAL(out[(e * p + j) * p + i], j ? r : u[(e * p + p - 1) * p + i]);
      }
}

static void nearest_centres(int n, int centres, int rank) {
  double *point = filled(n * rank, 1), *centre = filled(centres * rank, 2), *restrict least = filled(n, 0);
#pragma acc parallel loop copyin(point[0:n * rank], centre[0:centres * rank]) copyout(least[0:n])
  for (int i = 0; i < n; i++) { //~ info: Small blocks of 'point' cached
    double best = 1e9;
    for (int c = 0; c < centres; c++) {
      double distance = 0;
      for (int k = 0; k < rank; k++) distance += (point[i * rank + k] - centre[c * rank + k]) * (k + 1);
      if (distance < best) best = distance;
    }
    least[i] = best;
  }
  for (int i = 0; i < n; i++) {
    double best = 1e9;
    for (int c = 0; c < centres; c++) {
      double distance = 0;
      for (int k = 0; k < rank; k++) distance += (point[i * rank + k] - centre[c * rank + k]) * (k + 1);
      if (distance < best) best = distance;
    }
    CHECK_EQUAL(least[i], best);
  }
}

static void windows(int n, int taps) {
  double *restrict x = filled(n + taps - 1, 1), *restrict w = filled(taps, 2), *restrict y = filled(n, 3);
#pragma acc parallel loop copyin(x[0:n + taps - 1], w[0:taps]) copyout(y[0:n])
  for (int i = 0; i < n; i++) { //~ info: Sliding window of 'x'
    double sum = i;
    for (int t = 0; t < taps; t++) sum += w[t] * x[i + t] + t * x[i + taps - 1 - t];
    y[i] = sum;
  }
  for (int i = 0; i < n; i++) {
    double sum = i;
    for (int t = 0; t < taps; t++) sum += w[t] * x[i + t] + t * x[i + taps - 1 - t];
    CHECK_EQUAL(y[i], sum);
  }
}

static void windows_at_the_ends(int n, int reach) {
  double *restrict x = filled(n, 1), *restrict y = filled(n, 3);
#pragma acc parallel loop copyin(x[0:n]) copyout(y[0:n])
  for (int i = 0; i < n; i++) { //~ info: Sliding window of 'x'
    double sum = 0;
    for (int t = -reach; t <= reach; t++) {
      if (i + t >= 0 && i + t < n) sum += x[i + t] + 1;
      sum += t * x[(i - t + n) % n];
    }
    y[i] = sum;
  }
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int t = -reach; t <= reach; t++) sum += (i + t >= 0 && i + t < n ? x[i + t] + 1 : 0) + t * x[(i - t + n) % n];
    CHECK_EQUAL(y[i], sum);
  }
}

static void records(int n) {
  struct particle { double at[2], speed[2]; int cell, hits; long id; } *restrict p = calloc(n, sizeof *p);
  float *restrict flat = calloc(4 * n, sizeof *flat);
  for (int i = 0; i < n; i++) p[i] = (struct particle){{i, 1}, {2, i % 3}, i % 7, 5, -i};
#pragma acc parallel loop copy(p[0:n], flat[0:4 * n])
  for (int i = 1; i < n; i++) { //~ info: Records of 'flat', 'p' cached
    for (int axis = 0; axis < 2; axis++) p[i].at[axis] += p[i].speed[axis];
    if (p[i].cell == 3) p[i].hits++, p[i].speed[0] = 9;
    p[i].id -= p[i].at[1];
    for (int m = 1; m < 4; m++) flat[4 * i + m] = p[i].at[1] + m;
  }
  CHECK(p[0].at[0] == 0 && flat[1] == 0);
  for (int i = 1; i < n; i++) {
    CHECK(p[i].at[0] == i + 2 && p[i].at[1] == 1 + i % 3 && p[i].id == -i - 1 - i % 3);
    CHECK(p[i].hits == 5 + (i % 7 == 3) && p[i].speed[0] == (i % 7 == 3 ? 9 : 2) && p[i].speed[1] == i % 3);
    CHECK(flat[4 * i] == 0 && flat[4 * i + 1] == 2 + i % 3 && flat[4 * i + 3] == 4 + i % 3);
  }
}

static void rows_that_share_loads(int queries, int n) {
  double *query = filled(queries, 1), *library = filled(n, 2), *restrict sums = filled(queries, 3), total = 0;
#pragma acc parallel loop gang copyin(query[0:queries], library[0:n]) copy(sums[0:queries]) reduction(+:total)
  for (int q = 0; q < queries; q++) { //~ info: Loop unrolled and jammed
    double sum = q;
#pragma acc loop vector reduction(+:sum, total)
    for (int i = 0; i < n; i++) sum += query[q] * library[i], total += q;
    sums[q] += sum;
  }
  for (int q = 0; q < queries; q++) {
    double sum = (q * 7 + 3) % 11 - 4 + q;
    for (int i = 0; i < n; i++) sum += query[q] * library[i], total -= q;
    CHECK_EQUAL(sums[q], sum);
  }
  CHECK_EQUAL(total, 0);
}

static void work_arrays(int n, int steps) {
  double *choice = filled(n + steps, 1), *restrict out = filled(n, 2);
#pragma acc parallel loop copyin(choice[0:n + steps]) copy(out[0:n])
  for (int i = 0; i < n; i++) { //~ info: Private 'table' kept in shared memory
    float table[3][11];
    for (int at = 0; at < 33; at++) table[at / 11][at % 11] = at;
    for (int step = 0; step < steps; step++) {
      int at = choice[i + step] + 4;
      table[step & 1][at] += table[2][at];
    }
    out[i] = table[0][i % 11] + 1000 * table[1][3];
  }
  for (int i = 0; i < n; i++) {
    double want = i % 11 + 14000;
    for (int step = 0; step < steps; step++) {
      int at = choice[i + step] + 4;
      want += (22 + at) * (step & 1 ? 1000 * (at == 3) : at == i % 11);
    }
    CHECK_EQUAL(out[i], want);
  }
}

int main(void) {
  scale = strcmp(getenv("ACC_DEVICE_TYPE"), "nvidia") ? 1 : 70;
  long_rows();
  few_gangs(3, 33001, 2);
  boxes(351 * scale, 5);
  slabs(9 * scale, 7), slabs(9 * scale, 8), slabs(5, 46);
  nearest_centres(2001 * scale, 5, 6);
  windows(1901 * scale, 19);
  windows_at_the_ends(1901 * scale, 9);
  records(333 * scale);
  rows_that_share_loads(20 * scale + 1, 1031);
  work_arrays(601 * scale, 25);
}
