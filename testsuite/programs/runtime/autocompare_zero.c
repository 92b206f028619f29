// The host's run has no copy to fill with zeros, so such a region is skipped rather than blamed.
//@ targets: nvidia emulate opencl
//@ flags: -gpu=autocompare
//@ stderr: autocompare_zero.c:10: ...'zero' modifier
//@ stderr-not: differ
#include "check.h"

int main(void) {
  int counts[5] = {7, 7, 7, 7, 7};
#pragma acc parallel loop copyout(zero: counts)
  for (int i = 0; i < 5; i++) counts[i] += i;
  for (int i = 0; i < 5; i++) CHECK_EQUAL(counts[i], i);
}
