// A nest does not reduce into the scalar that takes its result if that is its own index, or if the temporary is read later.
#include "check.h"

int main(void) {
  int k, last = 0, total = 0, count = 1000;
#pragma acc kernels
  {
    int sum = 0;
    for (k = 0; k < count; k++) sum += 3;
    k = sum;
  }
  CHECK_EQUAL(k, 3000);

#pragma acc kernels
  {
    int outer = 0;
    for (int i = 0; i < count; i++) outer += 2;
    if (count > 0) {
      int inner = 0;
      for (int i = 0; i < count; i++) inner += 3;
      outer = inner;
    }
    total = outer;
    last = outer + outer;
  }
  CHECK(total == 3000 && last == 6000);
}
