// The sections and the dependences of loops whose indices lie far from zero.
#include "check.h"
#include <stdlib.h>

#define MIDDLE 9223372036854775806ul
#define FAR 9223372036854775549l
#define STEP 658812288346769700l

int main(int count, char **words) {
  int n = 2 + count, stride = 1 + count, sum = 0, small[3] = {1, 2, 3}, chain[19] = {0};
  int **rows = malloc(n * sizeof *rows), *table = calloc(37, sizeof *table), *guarded = calloc(11, sizeof *guarded);
  for (int k = 0; k < n; k++) rows[k] = calloc(5, sizeof **rows), rows[k][3] = k, rows[k][4] = 10;
#pragma acc kernels
  for (unsigned long i = MIDDLE; i < MIDDLE + 3 && i < 1ul - stride; i++)
    if ((int)(i - MIDDLE) > 0)
      for (int k = 0; k < n; k++) sum += rows[k][(int)(i - MIDDLE) + 2];
  CHECK_EQUAL(sum, 33);

#pragma acc kernels
  for (unsigned i = 4294967294u; i >= 4294967292u; i--)
    for (int j = (int)(i - 4294967292u) + 1; j < n; j++)
      if ((int)(i - 4294967292u) > 0)
        for (int k = 0; k < n; k++) sum += small[(unsigned)(int)(i - 4294967292u) * (0x40000000u * stride) * 2 + k];
  CHECK_EQUAL(sum, 39);

  // Three times the origin of `far` does not fit in a `long`.
  int marks[3][1] = {0};
#pragma acc kernels
  for (long far = FAR + n - 1; far >= FAR; far -= 2)
    for (int k = 3 * ((int)(far - FAR) - 128); k <= 3 * (count - 129); k += 3 * stride)
      marks[(int)(far - FAR)][k / 3 + 128] = 1;
  CHECK(marks[0][0] == 1 && marks[2][0] == 0);

#pragma acc kernels
  for (long i = -9 * STEP; i <= 8 * STEP; i += STEP) chain[i / STEP + 10] = 2 * chain[i / STEP + 9] + chain[1] + 1;
  CHECK_EQUAL(chain[18], 393214);

  int next = 0, numbers[18];
#pragma acc kernels
  for (long i = -9 * STEP; i <= 8 * STEP; i += STEP) numbers[next++] = i / STEP;
  CHECK(next == 18 && numbers[0] == -9 && numbers[17] == 8);

  // The range of `guarded` lies wholly before it, and is never reached.
#pragma acc data copyin(table[0:37], guarded[0:11])
#pragma acc kernels default(present)
  for (int k = 0; k < 19; k++)
    if (k >= 26 + table[k]) sum += guarded[k - 26];
  CHECK_EQUAL(sum, 39);
}
