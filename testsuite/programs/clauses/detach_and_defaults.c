/* `detach` leaves the target mapped, the default queue can be saved and restored, and the host is always there. */
//@ targets: nvidia emulate opencl
#include "check.h"
#include <openacc.h>

int main(void) {
  int values[3] = {1, 2, 3};
  struct { int *p; } holder = {values};
#pragma acc enter data copyin(values, holder) attach(holder.p)
#pragma acc serial present(holder)
  holder.p[1] = 20;
#pragma acc exit data detach(holder.p)
  CHECK(acc_is_present(values, sizeof values));
#pragma acc exit data copyout(values, holder)
  CHECK(holder.p == values && values[1] == 20);

  int initial = acc_get_default_async();
#pragma acc set default_async(7)
  CHECK(initial >= 0 && acc_get_default_async() == 7);
#pragma acc set default_async(initial)
#pragma acc serial async copy(values)
  values[2] = 30;
#pragma acc wait(initial)
  CHECK(acc_get_default_async() == initial && values[2] == 30);

#pragma acc set device_type(multicore)
  int on_host = 0;
#pragma acc serial copy(on_host)
  on_host = acc_on_device(acc_device_host);
  CHECK(on_host);
}
