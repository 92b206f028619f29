// An unsigned 64-bit counter with a large step wraps round, as in a generator of random numbers.
#include "check.h"
#include <stdint.h>

enum { N = 500 };

int main(void) {
  static int out[N];
  const uint64_t step = 0x61c8864680b583eb;
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < N; i++) {
    uint64_t state = 0;
    int heads = 0;
    for (int k = 0; k < i % 50; k++) {
      heads += state >> 63;
      state += 0x61c8864680b583eb;
    }
    out[i] = heads;
  }
  for (int i = 0; i < N; i++) {
    int heads = 0;
    for (int k = 0; k < i % 50; k++) heads += k * step >> 63;
    CHECK_EQUAL(out[i], heads);
  }
}
