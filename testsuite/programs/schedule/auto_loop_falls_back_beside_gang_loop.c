// An auto loop whose test fails at run time runs once, even where another loop of the region has many gangs.
#include "check.h"

#define N 3000
int a[N + 1], b[N];

static void update(int shift) {
#pragma acc parallel
  {
#pragma acc loop auto
    for (int i = 1; i < N; i++) a[i] += a[i + shift];
#pragma acc loop gang
    for (int i = 0; i < N; i++) b[i] += 1;
  }
}

int main(int count, char **arguments) {
  for (int i = 0; i < N; i++) a[i] = 1;
  update(-count);
  for (int i = 0; i < N; i++) CHECK_EQUAL(a[i], i + 1);
}
