// A few long rows get the largest blocks.
//@ env: ACC_NOTIFY=1
//@ [nvidia] stderr: launch kernel ... block=1024
#include "check.h"
#include <stdlib.h>

static void normalise(int rows, int n) {
  double *cells = malloc(sizeof *cells * rows * n), sums[3];
  for (int at = 0; at < rows * n; at++) cells[at] = at % 7;
#pragma acc parallel loop gang copy(cells[0:rows * n]) copyout(sums[0:rows])
  for (int row = 0; row < rows; row++) {
    double sum = 0, ends[2];
#pragma acc loop vector reduction(+:sum)
    for (int i = 0; i < n; i++) sum += cells[row * n + i];
    sums[row] = sum, ends[0] = cells[row * n], ends[1] = cells[row * n + n - 1];
#pragma acc loop vector
    for (int i = 0; i < n; i++) cells[row * n + i] += sum + ends[i % 2];
  }
  for (int row = 0; row < rows; row++) {
    double sum = 0;
    for (int at = row * n; at < (row + 1) * n; at++) sum += at % 7;
    CHECK(sums[row] == sum);
    for (int i = 0; i < n; i++) CHECK(cells[row * n + i] == (row * n + i) % 7 + sum + (row * n + i % 2 * (n - 1)) % 7);
  }
}

// In `kernels`, each of a few iterations gets the whole device in its turn.
static void norms_of_fields(int n) {
  double *fields = malloc(sizeof *fields * 3 * n), norms[3], total = 0, want_total = 0;
  for (int at = 0; at < 3 * n; at++) fields[at] = at % 5;
#pragma acc kernels copyin(fields[0:3 * n])
  for (int field = 0; field < 3; field++) { //~ info: Loop runs on the host: it has few iterations
    double sum = 0;
    for (int i = 0; i < n; i++) sum += fields[field * n + i];
    norms[field] = sum;
    total += sum * field;
  }
  for (int field = 0; field < 3; field++) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += fields[field * n + i];
    CHECK(norms[field] == sum);
    want_total += sum * field;
  }
  CHECK(total == want_total);
}

// A static chunk leaves most of a block's threads without a column.
static void static_columns(int n, int m) {
  int *in = malloc(sizeof *in * m), sums[3];
  for (int j = 0; j < m; j++) in[j] = j % 2;
#pragma acc kernels loop independent gang(static:2) copyin(in[0:m])
  for (int i = 0; i < n; i++) {
    int sum = 0;
    for (int j = 0; j < m; j++) sum += in[j] + in[i];
    sums[i] = sum;
  }
  for (int i = 0; i < n; i++) CHECK_EQUAL(sums[i], m / 2 + i % 2 * m);
}

int main(void) {
  normalise(3, 20011);
  normalise(2, 5003);
  normalise(3, 301);
  norms_of_fields(5003);
  static_columns(3, 70001);
}
