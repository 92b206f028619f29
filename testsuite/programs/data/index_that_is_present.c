// The value that `kernels` leaves in a loop's index reaches the variable's copy on the device.
#include "check.h"

enum { N = 64 };
int a[N], b[N], found;

static void search(void) {
#pragma acc kernels
  for (found = 0; found < N; found++)
    if (a[found] == 7) break;
}

int main(void) {
  for (int i = 0; i < N; i++) a[i] = i;
  found = -1;
#pragma acc data copy(found)
  search();
  CHECK_EQUAL(found, 7);

  int k = -1;
#pragma acc enter data copyin(k)
#pragma acc kernels
  for (k = 0; k < N; k++)
    if (a[k] == 9) break;
#pragma acc kernels
  for (int i = 0; i < N; i++) b[i] = k;
#pragma acc exit data copyout(k)
  CHECK_EQUAL(b[0], 9);
  CHECK_EQUAL(k, 9);
}
