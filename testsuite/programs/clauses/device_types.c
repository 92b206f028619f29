// One executable obeys the `device_type` clauses of whichever device it runs on.
#include "check.h"
#include <openacc.h>

enum { N = 1001 };

int main(void) {
  int on_cores = acc_get_device_type() == acc_device_host, gangs = 0, three = 3;
#pragma acc parallel reduction(+ : gangs) num_gangs(7) device_type(host) num_gangs(three)
  gangs++;
  CHECK_EQUAL(gangs, on_cores ? 3 : 7);

  // Only the cores carry a value from one iteration to the next.
  int a[N], from[N];
  for (int i = 0; i < N; i++) a[i] = 0, from[i] = on_cores && i > 0 ? i - 1 : i;
#pragma acc parallel loop seq device_type(nvidia, opencl) gang vector
  for (int i = 0; i < N; i++) a[i] = a[from[i]] + 1;
  for (int i = 0; i < N; i++) CHECK_EQUAL(a[i], on_cores ? i + 1 : 1);
}
