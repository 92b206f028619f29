// An auto loop that adds to a gang's own variable gives every gang the whole sum.
#include "check.h"

#define N 3000
int a[N], b[N];

int main(void) {
  for (int i = 0; i < N; i++) a[i] = 1;
#pragma acc parallel num_gangs(4)
  {
    int sum = 0;
#pragma acc loop auto
    for (int i = 0; i < N; i++) sum += a[i];
#pragma acc loop gang
    for (int i = 0; i < N; i++) b[i] = sum;
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(b[i], N);

#pragma acc parallel num_gangs(4)
  {
    int sums[2] = {0, 0};
#pragma acc loop auto
    for (int i = 0; i < N; i++) sums[1] += 2 * a[i];
#pragma acc loop gang
    for (int i = 0; i < N; i++) b[i] = sums[1];
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(b[i], 2 * N);
}
