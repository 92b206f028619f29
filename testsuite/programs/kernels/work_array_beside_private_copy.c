// A store to another loop's private copy of a work array does not hide the values that this loop leaves.
#include "check.h"

enum { N = 64 };

int main(void) {
  int work[4] = {1, 2, 3, 4}, doubled[N], last[N];
#pragma acc kernels copyout(doubled, last)
  {
    for (int i = 0; i < N; i++) {
      work[0] = i;
      doubled[i] = work[0] * 2;
    }
    for (int i = 0; i < N; i++) {
#pragma acc loop private(work)
      for (int j = 0; j < 1; j++) work[0] = 5;
      last[i] = work[0];
    }
  }
  for (int i = 0; i < N; i++) CHECK(doubled[i] == 2 * i && last[i] == N - 1);
}
