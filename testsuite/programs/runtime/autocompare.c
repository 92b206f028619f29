// Right regions pass in silence, and the first wrong one is named, with its values. Output is not repeated.
//@ targets: nvidia emulate opencl
//@ flags: -gpu=autocompare
//@ env: PCAST_COMPARE=rel=9,report=2,stop
//@ exit: 1
//@ stderr-not: warning
//@ stderr: autocompare.c:36: error: autocompare: 3 values differ
//@ stderr: grid[1][2]: host 1.5, device 2.5, tolerance 1.5e-9
//@ stderr-not: grid[1][4]
#include "check.h"
#include <openacc.h>

#define N 1001
static const double weights[3] = {0.25, 0.5, 0.25};

int main(void) {
  static double a[N], grid[3][5];
  struct { int *counts; } holder = {calloc(N, sizeof(int))};
  double sum = 0;
#pragma acc data create(a) copy(holder, holder.counts[0:N]) copyin(weights)
  {
#pragma acc parallel loop async
    for (int i = 0; i < N; i++) a[i] = sqrt(i);
#pragma acc parallel loop reduction(+:sum) async
    for (int i = 1; i < N - 1; i++) {
      sum += weights[0] * a[i - 1] + weights[1] * a[i] + weights[2] * a[i + 1];
      holder.counts[i] += i;
    }
#pragma acc wait
  }
  CHECK_EQUAL(holder.counts[7], 7);
  CHECK_CLOSE(sum, 21065.6, 1e-4);
  CHECK_EQUAL(a[9], 0);

  int on_device = acc_device_not_host;
#pragma acc parallel loop copyout(grid[1:1][2:3])
  for (int j = 2; j < 5; j++) grid[1][j] = 1.5 + acc_on_device(on_device);
}
