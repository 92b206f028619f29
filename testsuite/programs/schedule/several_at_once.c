// Threads that take several iterations at once leave none out, and count none twice.
#include "check.h"
#include <openacc.h>
#include <stdlib.h>

static void ragged(int rows) {
  int *start = malloc((rows + 1) * sizeof *start), count = 0;
  for (int i = 0; i <= rows; i++) start[i] = count, count += i % 5 ? i * 7 % 71 : 0;
  count = start[rows];
  int *value = malloc(count * sizeof *value), *sums = malloc(rows * sizeof *sums), *least = malloc(rows * sizeof *least);
  for (int j = 0; j < count; j++) value[j] = j % 97 + 1;
#pragma acc parallel loop copyin(start[0:rows + 1], value[0:count]) copyout(sums[0:rows], least[0:rows])
  for (int i = 0; i < rows; i++) {
    int sum = 0, low = 1000;
#pragma acc loop vector reduction(+:sum) reduction(min:low)
    for (int j = start[i]; j < start[i + 1]; j++) {
      sum += 1000 / value[j];
      if (value[j] < low) low = value[j];
    }
#pragma acc loop vector reduction(+:sum)
    for (long j = start[i + 1] - 1; j >= start[i]; j -= 3) sum += value[j];
    sums[i] = sum, least[i] = low;
  }
  for (int i = 0; i < rows; i++) {
    int sum = 0, low = 1000;
    for (int j = start[i]; j < start[i + 1]; j++) {
      sum += 1000 / value[j] + ((start[i + 1] - 1 - j) % 3 ? 0 : value[j]);
      if (value[j] < low) low = value[j];
    }
    CHECK_EQUAL(sums[i], sum);
    CHECK_EQUAL(least[i], low);
  }
}

static void narrow(int n) {
  unsigned char *bytes = calloc(n, 1);
#pragma acc parallel loop copy(bytes[0:n])
  for (int i = 0; i < n; i++) bytes[i] += i;
#pragma acc parallel loop vector_length(96) copy(bytes[0:n])
  for (int i = n - 1; i >= 0; i -= 2) bytes[i] += 3;
  for (int i = 0; i < n; i++) CHECK_EQUAL(bytes[i], (unsigned char)(i + ((n - 1 - i) % 2 ? 0 : 3)));
}

static void under_the_constructs_sizes(int m, int n) {
  int *cells = calloc(m * n, sizeof *cells);
#pragma acc parallel loop gang vector_length(32) num_workers(3) copy(cells[0:m * n])
  for (int i = 0; i < m; i++)
#pragma acc loop vector
    for (int j = 0; j < n; j++) cells[i * n + j] += 3 * i + j;
  for (int at = 0; at < m * n; at++) CHECK_EQUAL(cells[at], 3 * (at / n) + at % n);
}

// Each iteration's statements keep their order, and a maximum sees the iterations before.
static void statement_by_statement(int n, int *a, int *b) {
  int largest = 0;
#pragma acc parallel loop reduction(max:largest) copy(a[0:n], b[0:n])
  for (int i = 0; i < n; i++) {
    int before = a[i];
    a[i] = b[i] + i;
    if (a[i] % 3 == 0) b[i] = a[i] - before;
    if ((a[i] ^ 0x5555) > largest) largest = a[i] ^ 0x5555;
  }
  int want = 0;
  for (int i = 0; i < n; i++) {
    CHECK(a[i] == i && b[i] == (i % 3 ? 0 : i));
    if ((i ^ 0x5555) > want) want = i ^ 0x5555;
  }
  CHECK_EQUAL(largest, want);
}

static void in_two_steps(int n) {
  int total = 0, *counts = calloc(2, sizeof *counts);
#pragma acc parallel loop reduction(+:total)
  for (int i = 0; i < n; i++) {
    int more = total + 1;
    total = more;
  }
#pragma acc parallel loop reduction(+:counts[0:2])
  for (int i = 0; i < n; i++) counts[i % 2] += 1;
  CHECK(total == n && counts[0] == (n + 1) / 2 && counts[1] == n / 2);
}

static void beside_a_nest(void) {
  int counts[101] = {0};
#pragma acc kernels num_gangs(3)
  {
    counts[0] += 1;
#pragma acc loop vector
    for (int i = 0; i < 101; i++) counts[i] += 1;
  }
  for (int i = 0; i < 101; i++) CHECK_EQUAL(counts[i], i ? 1 : 2);
}

int main(void) {
  beside_a_nest();
  int scale = acc_get_device_type() == acc_device_nvidia ? 37 : 1;
  statement_by_statement(70001 * scale, calloc(70001 * scale, sizeof(int)), calloc(70001 * scale, sizeof(int)));
  in_two_steps(70001 * scale);
  ragged(3);
  ragged(1001 * scale);
  narrow(33);
  narrow(300007 * scale);
  under_the_constructs_sizes(301 * scale, 259);
}
