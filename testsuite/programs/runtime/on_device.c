// acc_on_device tells the kinds of device apart.
//@ targets: nvidia emulate opencl multicore host
#include "check.h"
#include <openacc.h>

int main(void) {
  const acc_device_t types[] = {acc_device_host, acc_device_not_host, acc_device_nvidia, acc_device_opencl,
                                acc_device_emulate};
  acc_device_t own = acc_get_device_type();
  int on[5], is_host = own == acc_device_host || own == acc_device_multicore;
#pragma acc parallel loop
  for (int i = 0; i < 5; i++) on[i] = acc_on_device(types[i]);
  CHECK_EQUAL(on[0], is_host);
  CHECK_EQUAL(on[1], !is_host);
  CHECK_EQUAL(on[2], own == acc_device_nvidia || own == acc_device_emulate);
  CHECK_EQUAL(on[3], own == acc_device_opencl || own == acc_device_radeon);
  CHECK_EQUAL(on[4], own == acc_device_emulate);
}
