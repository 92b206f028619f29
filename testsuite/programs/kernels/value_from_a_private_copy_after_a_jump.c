// A value that was computed from a loop's private scalar stays as it is after a jump out of that loop.
#include "check.h"

enum { N = 500 };

int main(void) {
  static int keys[N], out[N];
  for (int j = 0; j < N; j++) keys[j] = 2 * j;
  int key, result;
#pragma acc parallel loop copyin(keys) copyout(out) private(key, result)
  for (int i = 0; i < N; i++) {
    key = 0;
#pragma acc loop seq private(key)
    for (int j = 0; j < N; j++) {
      key = keys[j];
      if (key == i) {
        result = key + j;
        goto found;
      }
    }
    out[i] = -1;
    continue;
  found:
    out[i] = result;
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(out[i], i % 2 ? -1 : i + i / 2);
}
