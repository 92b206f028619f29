/* Forms that NVIDIA's assembler, or its OpenCL compiler, gets wrong unless we spell them otherwise. */
#include "check.h"

enum { N = 1001 };
static int a[N], shifted[N], mixed[N];
static long counted[N];

static long count_down(int n) {
  long sum = 0;
  for (unsigned k = n; k <= n; k--) sum = (sum * 31 + k) % 1000003;
  for (size_t k = n - 1; k < n; k--) sum = (sum * 31 + k) % 1000003;
  for (unsigned k = n; k < 2000; k += -3) sum = (sum * 31 + k) % 1000003;
  return sum;
}

int main(int count, char **words) {
  int n = N * count;
  for (int i = 0; i < n; i++) a[i] = i * 7 % 13;
#pragma acc parallel loop
  for (int i = 0; i < n; i++) shifted[i] = a[i] + (-i >> 1);
#pragma acc parallel loop
  for (long i = 0; i < n; i++) mixed[i] = (-(int)i >> 3) + a[i] + -(int)i % 7;
#pragma acc parallel loop
  for (int i = 0; i < n; i++) counted[i] = count_down(i);
  for (int i = 0; i < n; i++) {
    CHECK_EQUAL(shifted[i], a[i] + (-i >> 1));
    CHECK_EQUAL(mixed[i], (-i >> 3) + a[i] + -i % 7);
    CHECK_EQUAL(counted[i], count_down(i));
  }
}
