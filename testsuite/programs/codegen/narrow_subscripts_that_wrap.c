// A subscript that is cut to a narrow signed type wraps round, even beside one that does not.
#include "check.h"

int main(void) {
  static double table[256], sums[256];
  static signed char phase[256];
  for (int i = 0; i < 256; i++) table[i] = i, phase[i] = (signed char)(i - 128);
#pragma acc parallel loop copyin(table, phase) copyout(sums)
  for (int i = 0; i < 256; i++) {
    const double *middle = table + 128;
    signed char next = (signed char)(phase[i] + 1), later = (signed char)(phase[i] + 7);
    sums[i] = middle[next] + middle[later];
  }
  for (int i = 0; i < 256; i++) CHECK_EQUAL(sums[i], (i + 1) % 256 + (i + 7) % 256);
}
