// A bound that was copied from a scalar keeps its value while the loop sets that scalar.
#include "check.h"

enum { N = 5000 };

int main(void) {
  static int in[N], out[N];
  for (int i = 0; i < N; i++) in[i] = i * 7 % N;
  int value = N;
#pragma acc kernels copyin(in) copy(out)
  {
    int count = value;
    for (int i = 0; i < count; i++) {
      value = in[i];
      out[i] = value + 1;
    }
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(out[i], in[i] + 1);
  CHECK_EQUAL(value, in[N - 1]);
}
