// `alwaysout` copies nothing in, so an implicit section goes by the bound that the device has.
#include "check.h"
#include <stdlib.h>

int main(void) {
  struct { int n, spare; } sizes = {2, 0};
  int *a = calloc(256, sizeof(int));
#pragma acc enter data copyin(sizes)
#pragma acc serial present(sizes)
  sizes.n = 200;
#pragma acc parallel loop copy(alwaysout: sizes)
  for (int i = 0; i < sizes.n; i++) a[i] = i;
#pragma acc exit data delete(sizes)
  CHECK_EQUAL(sizes.n, 200);
  CHECK_EQUAL(a[150], 150);
  free(a);
}
