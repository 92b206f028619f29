// Quotients that LLVM's vectoriser or its x86 back end would get wrong.
#include "check.h"

#define ROWS(type, body) \
  { \
    type bytes[64]; \
    double got[40], want[40]; \
    for (int i = 0; i < 64; i++) bytes[i] = i * 5 % 21 - 10; \
    for (int i = 0; i < n; i++) { \
      double sum = 0; \
      for (int j = i; j >= 0; j--) body; \
      want[i] = sum; \
    } \
    _Pragma("acc parallel loop") for (int i = 0; i < n; i++) { \
      double sum = 0; \
      for (int j = i; j >= 0; j--) body; \
      got[i] = sum; \
    } \
    for (int i = 0; i < n; i++) CHECK_EQUAL(got[i], want[i]); \
  }

int main(int count, char **words) {
  int n = 39 + count, m = 6 + count, at[64];
  for (int i = 0; i < 64; i++) at[i] = (i * i * 7 + 3) % 17;
  ROWS(signed char, sum += bytes[j] % 7 * (bytes[at[j]] % 7))
  ROWS(unsigned char, sum += bytes[j] / 23 * (bytes[at[j]] % 7))
  ROWS(int, sum += at[j] > 8 ? bytes[i / m + j] : 1)
}
