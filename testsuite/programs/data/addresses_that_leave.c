// An address may leave a region in a pointer, or pass through an integer.
#include "check.h"
#include <stdint.h>

int main(int count, char **words) {
  int first = 1, second = 2, *chosen = 0, chain[100] = {0};
#pragma acc kernels
  {
    first = 7 + count, second = 9;
    chosen = count > 0 ? &first : &second;
  }
  CHECK_EQUAL(*chosen, 8);
#pragma acc kernels
  {
    uintptr_t start = (uintptr_t)chain;
#pragma acc loop seq
    for (int i = 0; i < 99; i++) ((int *)start)[i + 1] = chain[i] + 2;
  }
  CHECK_EQUAL(chain[99], 198);
}
