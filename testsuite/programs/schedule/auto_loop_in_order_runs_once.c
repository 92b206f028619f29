// An auto loop that has to run in order runs once, however many gangs the region has.
//@ flags: -w
#include "check.h"

#define N 1000
double a[N + 1], b[N];

static double sum_copy(double *to, const double *from, int n) {
  double sum = 0;
#pragma acc parallel loop auto num_gangs(8) reduction(+ : sum)
  for (int i = 0; i < n; i++) {
    to[i] = from[i] + 1;
    sum += to[i];
  }
  return sum;
}

static int count_copy(double *to, const double *from, int n) {
  int count = 0;
#pragma acc parallel num_gangs(8) copy(count)
  {
#pragma acc loop gang auto reduction(+ : count)
    for (int i = 0; i < n; i++) {
      to[i] += from[i];
      count++;
    }
#pragma acc loop gang
    for (int i = 0; i < N; i++) b[i] = 3;
  }
  return count;
}

int main(void) {
  CHECK_EQUAL(sum_copy(b, a, N), N);
  CHECK_EQUAL(sum_copy(a + 1, a, N), N * (N + 1) / 2);
  CHECK_EQUAL(count_copy(a + 1, a, N), N);
  CHECK_EQUAL(a[N], N * (N + 1) / 2);
  CHECK_EQUAL(b[N - 1], 3);

  double sum = 0;
#pragma acc parallel loop auto num_gangs(8) reduction(+ : sum)
  for (int i = 1; i < N; i++) {
    b[i] = b[i] + 1 + (b[i - 1] > 3.5 ? 1 : 0);
    sum += b[i];
  }
  CHECK_EQUAL(sum, 4 + 5 * (N - 2));

  // Each gang needs its own result of this one.
#pragma acc parallel num_gangs(8)
  {
    unsigned hash = 0;
#pragma acc loop auto
    for (int i = 0; i < 3; i++) hash = hash * 10 + i + 1;
#pragma acc loop gang
    for (int i = 0; i < N; i++) b[i] = hash;
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(b[i], 123);
}
