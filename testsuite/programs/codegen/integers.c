/* Every integer operator and conversion, on every integer type, against the host compiler's result. */
#include "check.h"
#include <stdint.h>

enum { VALUES = 13, PAIRS = VALUES * VALUES, RESULTS = 30 };
static const int64_t values[VALUES] = {0, 1, -1, 2, -7, 31, 127, -128, 255, 32767, -32768, 2147483000, -4000000000000};

/* Signed sums and products are taken of small parts, which cannot overflow. */
#define OPERATORS(T, r)                                                                                          \
  do {                                                                                                           \
    T a = (T)left, b = (T)right, p = a % 10000, q = b % 10000;                                                   \
    int shift = (int)((uint64_t)right % (8 * sizeof(T))), k = 0;                                                 \
    r[k++] = (T)(p + q), r[k++] = (T)(p - q), r[k++] = (T)(p * q), r[k++] = (T)-p;                               \
    r[k++] = b ? a / b : 0, r[k++] = b ? a % b : 0;                                                              \
    r[k++] = a & b, r[k++] = a | b, r[k++] = a ^ b, r[k++] = (T)~a, r[k++] = !a;                                 \
    r[k++] = (T)((uint64_t)a << shift), r[k++] = a >> shift;                                                     \
    r[k++] = a < b, r[k++] = a <= b, r[k++] = a > b, r[k++] = a >= b, r[k++] = a == b, r[k++] = a != b;          \
    r[k++] = a && b, r[k++] = a || b, r[k++] = a < b ? a : b;                                                    \
    r[k++] = (_Bool)a, r[k++] = (int8_t)a, r[k++] = (uint16_t)a, r[k++] = (uint32_t)a;                           \
    r[k++] = (int64_t)((float)a / 4), r[k++] = (int64_t)((double)a / 4);                                         \
    r[k++] = (T)((a & 63) + 0.75f), r[k++] = (T)((double)(a / 2 + a / 4));                                       \
  } while (0)

#pragma acc routine seq
static void compute(int64_t left, int64_t right, int64_t r[8][RESULTS]) {
  OPERATORS(int8_t, r[0]);
  OPERATORS(uint8_t, r[1]);
  OPERATORS(int16_t, r[2]);
  OPERATORS(uint16_t, r[3]);
  OPERATORS(int32_t, r[4]);
  OPERATORS(uint32_t, r[5]);
  OPERATORS(int64_t, r[6]);
  OPERATORS(uint64_t, r[7]);
}

int main(void) {
  static int64_t got[PAIRS][8][RESULTS];
#pragma acc parallel loop copyin(values) copyout(got)
  for (int i = 0; i < PAIRS; i++) compute(values[i / VALUES], values[i % VALUES], got[i]);

  for (int i = 0; i < PAIRS; i++) {
    int64_t want[8][RESULTS];
    compute(values[i / VALUES], values[i % VALUES], want);
    for (int type = 0; type < 8; type++)
      for (int k = 0; k < RESULTS; k++) CHECK_EQUAL(got[i][type][k], want[type][k]);
  }
  return 0;
}
