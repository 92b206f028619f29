// A pointer whose range depends on data has to be on the device already.
//@ targets: nvidia emulate opencl
//@ exit: failure
//@ stderr: table
#include <stdlib.h>

int main(void) {
  int index[9] = {3, 1, 4}, out[9], *table = calloc(5, sizeof *table);
#pragma acc parallel loop
  for (int i = 0; i < 9; i++) out[i] = table[index[i]];
  return out[0];
}
