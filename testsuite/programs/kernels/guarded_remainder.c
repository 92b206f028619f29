// A remainder that `&&` guards says nothing of its divisor on the other side of an `||`.
//@ flags: -w
#include "check.h"

#define N 4000
static double marks[N];

static void mark_target(double *a, int n, int every) {
#pragma acc kernels
  for (int i = 0; i < n; i++)
    if ((every > 0 && i % every == 0) || i == n - 1) a[i] = 1;
}

static void mark_array(int n, int every) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    if ((every != 0 && i % every == 0) || i == n - 1) marks[i] = 2;
}

static void mark_chosen(int n, int every) {
#pragma acc kernels
  for (int i = 0; i < n - 1; i++) marks[every > 0 && i % every == 0 ? i : i + 1] += 1;
}

int main(void) {
  volatile int never = 0;
  mark_target(marks, N, never);
  CHECK_EQUAL(marks[N - 1], 1);
  mark_array(N, never);
  CHECK_EQUAL(marks[N - 1], 2);
  mark_chosen(N, never);
  for (int i = 0; i < N; i++) CHECK_EQUAL(marks[i], i == 0 ? 0 : i == N - 1 ? 3 : 1);
  return 0;
}
