// A loop that the host runs has a private section, whose start a kernel has computed.
#include "check.h"

int main(void) {
  static int work[200], starts[4] = {1, 2, 3, 4};
  int n = 100, start = 0, total = 0;
#pragma acc kernels
  {
    start = starts[1];
#pragma acc loop seq private(work[start:n])
    for (int i = 0; i < 3; i++) {
      for (int j = 0; j < n; j++) work[start + j] = i + j;
      for (int j = 0; j < n; j++) total += work[start + n - 1 - j];
    }
  }
  CHECK_EQUAL(total, 3 * 4950 + 3 * 100);
}
