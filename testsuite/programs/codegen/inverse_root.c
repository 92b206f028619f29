// `1 / sqrtf(x)` has the bits of a root and then a quotient: on a GPU for every `float`, and elsewhere for a sample.
#include "check.h"
#include <math.h>
#include <openacc.h>

int main(void) {
  long step = acc_get_device_type() == acc_device_nvidia ? 1 : 1 << 17, wrong = 0;
  volatile float unknown = 1;
  float one = unknown;
#pragma acc parallel loop reduction(+:wrong)
  for (long bits = 0; bits < 1L << 32; bits += step) {
    union { unsigned bits; float value; } x = {bits}, together, apart;
    together.value = 1 / sqrtf(x.value);
    apart.value = one / sqrtf(x.value);
    wrong += together.bits != apart.bits && !(isnan(together.value) && isnan(apart.value));
  }
  CHECK_EQUAL(wrong, 0);
}
