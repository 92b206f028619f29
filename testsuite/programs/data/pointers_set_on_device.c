// Later regions follow the pointers that a kernel has set in present data, and test those for overlap.
//@ unchecked: the clauses read the host's copies of pointers that the device has set
//@ targets: nvidia emulate multicore
#include "check.h"
#include <string.h>

#define N 300
int *from, *to;

int main(void) {
  int cells[N], *rows[N], x[N + 1] = {0}, y[N + 1] = {0};
  for (int i = 0; i < N; i++) cells[i] = 1, rows[i] = cells + i;
#pragma acc data copyin(cells, rows[0:N][0:1])
  {
#pragma acc parallel loop present(rows)
    for (int i = 0; i < N; i += 2) memcpy(rows + i + 1, rows + i, sizeof *rows);
#pragma acc kernels
    for (int i = 0; i < N; i++) rows[i][0] = 2 * rows[i][0] + i;
#pragma acc update self(cells)
  }
  for (int i = 0; i < N; i += 2) CHECK_EQUAL(cells[i], 3 * i + 5);

  struct { int *a, *b; } pair = {x, y};
#pragma acc enter data copyin(pair, pair.a[0:N + 1], pair.b[0:N + 1])
#pragma acc serial present(pair)
  pair.b = pair.a + 1;
#pragma acc kernels present(pair)
  for (int i = 0; i < N; i++) pair.b[i] = pair.a[i] + 1;

  from = x, to = y;
#pragma acc enter data copyin(from, to, from[0:N + 1], to[0:N + 1])
#pragma acc serial present(from, to)
  {
    int *old = from;
    from = to, to = old;
  }
#pragma acc parallel loop present(from, to)
  for (int i = 0; i <= N; i++) from[i] = -to[i];
#pragma acc update self(x, y)
  CHECK(x[N] == N && y[N] == -N);
#pragma acc serial present(from, to)
  to = from + 1;
#pragma acc kernels present(from, to)
  for (int i = 0; i < N; i++) to[i] = from[i] + 2;
#pragma acc update self(y)
  CHECK_EQUAL(y[N], 2 * N);
}
