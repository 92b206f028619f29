// A private section has the size that a time loop before it has worked out.
#include "check.h"
#include <stdlib.h>

enum { N = 256, USED = 13000 };
int a[N], b[N];

int main(void) {
  int size = 2, *work = calloc(2 * USED, sizeof(int));
#pragma acc kernels
  {
    for (int t = 0; t < 8; t++) {
      size = size * 3 % 100003;
      for (int i = 0; i < N; i++) a[i] = b[i] + 1;
      for (int i = 0; i < N; i++) b[i] = a[N - 1 - i];
    }
#pragma acc loop independent private(work[0:size])
    for (int i = 0; i < 8; i++) {
      for (int j = 0; j < USED; j++) work[j] = i + j;
      b[i] = work[a[i]];
    }
  }
  for (int i = 0; i < 8; i++) CHECK_EQUAL(b[i], i + 8);
  free(work);
}
