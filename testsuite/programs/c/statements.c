/* Loops of every form, jumps and switches. */
#include "support/agree.h"
#include <limits.h>
#include <stdint.h>

#define MIX(value) (sum = (sum * 31 + (value)) % 1000003)

static long counted(int n) {
  long sum = 0;
  int i, j;
  for (i = 0; i < n; i += 3) MIX(i);
  MIX(i);
  for (i = n; i >= -2; i -= 2) MIX(i);
  MIX(i);
  for (i = 9; n > i; i = i + 1) MIX(i);
  for (i = 0; i != n; ++i) MIX(i);
  for (i = 2 * n; i != 0; i -= 2) MIX(i);
  for (i = 0, j = 5; i + 2 <= n && i < 40; j += 2, i++) MIX(i * j);
  MIX(j);
  for (i = 0; i < 0.3 * n; i++) MIX(i);
  for (i = 20; i >= 0.3 * n; i--) MIX(i);
  for (i = 1; i < n - 30; i += n - 30) MIX(i);
  for (size_t k = n; k > 0; k--) MIX(k);
  for (unsigned k = n; k > 3; k += -1) MIX(k);
  for (unsigned char k = 0; k < n; k += 2) MIX(k);
  for (i = n - 10; i < 20u; i++) MIX(i);
  for (; i < 30; i++) MIX(i);
  for (size_t k = 0; k + 1 < n; k++) MIX(k);
  for (unsigned k = 1; 2 + k <= n; k++) MIX(k);
  for (i = n - 10; i + 1 < (size_t)20; i++) MIX(i);
  for (unsigned k = 0; (int)k < n - 5; k++) MIX(k);
  for (i = n; i; i--) MIX(i);
  for (size_t k = n; k-- > 0;) MIX(k);
  for (unsigned k = n & 2; k--;) MIX(k);
  for (i = n, j = 0; i-- > 3; j += 2) MIX(i * j);
  MIX(i + j);
  for (i = n; --i >= 0;) MIX(i);
  MIX(i);
  i = n;
  while (i--) { MIX(i); j++; }
  MIX(i + j);
  j = 2;
  while (j < n) { MIX(j); j += 2; }
  while (j > 0) { int back = j % 3 + 1; MIX(j); j -= back; }
  return sum;
}

/* None of these can be counted beforehand, though each looks as if it could. */
static long uncounted(int n) {
  long sum = 0;
  int i, limit = n, *alias = &limit, limits[2] = {n, n};
  for (i = 0; i < n; i++) i += i & 1, MIX(i);
  for (i = 0; i < limit; i++) limit--, MIX(i);
  for (i = 0; i < limit; i++) *alias -= 1, MIX(i);
  for (i = 0; i < limits[0]; i++) limits[i & 1]--, MIX(i);
  for (i = 1; i < n; i *= 2) MIX(i);
  for (i = 1; i < n; i += i) MIX(i);
  for (unsigned k = n; k <= n; k--) MIX(k);
  for (uint8_t k = 250; k != n; k++) MIX(k);
  for (size_t k = 0; k < SIZE_MAX; k++)
    if (MIX(k), k == n) break;
  for (i = n - 5, limit = 0; i--;)
    if (MIX(i), ++limit == 9) break;
  for (unsigned k = n - 5; (int)k >= 0; k--) MIX(k);
  for (unsigned k = (n & 1) - 1; k + 1 < n; k++) MIX(k);
  for (uint64_t k = INT64_MAX - n; k < (uint64_t)INT64_MAX + 3; k++) MIX(k % 1000);
  alias = n & 1 ? limits : 0;
  for (i = 0; i < (n & 1) && i < *alias; i++) MIX(i);
  return sum;
}

/* These may never come to their bounds. */
static long early_exits(int n) {
  long sum = 0;
  for (int k = 3; k != n % 5; k++)
    if (MIX(k), k == 11) break;
  for (long k = 1; k != n % 5; k--)
    if (MIX(k), k == -11) break;
  for (size_t k = 0, far = -(size_t)(n & 1); k < far; k++)
    if (MIX(k), k == 7) break;
  for (int k = n % 3 - 1; k < -(size_t)(n & 1); k++)
    if (MIX(k), k == 7) break;
  for (unsigned k = n; k > 2; k--)
    if (MIX(k), k == 7) break;
  for (size_t k = (size_t)(n & 1) - 1, end = 9; k < end; k++)
    if (MIX(k & 63), k == 7) break;
  for (size_t k = 5000000000000000000 + (n & 1), end = k + 9; k < end; k++)
    if (MIX(k & 63), k % 10 == 3) break;
  for (size_t k = -(size_t)(n & 1), end = 2; k > end; k--)
    if (MIX(k & 63), k % 10 == 0) break;
  for (size_t k = 10, end = -(size_t)(n & 1); k > end; k--)
    if (MIX(k), k == 7) break;
  return sum;
}

static long jumps(int n) {
  long sum = 0;
  int i = 0;
  for (i = 0; i < 50; i++) {
    if (i % 3 == 0) continue;
    if (i > n) break;
    for (int j = 0; j < 9; j++) {
      if (j == i) goto next;
      MIX(j);
    }
    MIX(i);
  next:;
  }
  MIX(i);
  do {
    if (--i & 1) continue;
    MIX(i);
  } while (i > 5);
  do {
    if (n & 1) break;
    MIX(7);
  } while (0);
  while (i++ < 12) MIX(i);
again:
  if (MIX(i), ++i < n) goto again;
  i = 2;
  if (n & 2) goto inside;
  for (i = 0; i < 5; i++) {
    MIX(1);
  inside:
    MIX(i);
  }
  return sum;
}

static long switches(int n) {
  long sum = 0;
  switch (n % 7) {
    case 0: MIX(1); break;
    default: MIX(2); break;
    case 1:
    case 2: { int twice = 2 * n; MIX(twice); break; }
    case 3 ... 5: if (n > 30) break; MIX(4); break;
  }
  for (int i = 0; i < 4; i++) {
    switch ((char)(n + i) & 7) {
      int shared;
      case 0: shared = 3; MIX(shared);
      case 1: MIX(5);
      default: MIX(6); break;
      case 2: continue;
      case 3: switch (i) { case 1: MIX(7); break; case 2: return sum; }
    }
    MIX(i);
  }
  int left = n / 2 + 1;
  switch (n & 1) {
    case 0: do { MIX(8);
    case 1: MIX(9); } while (--left);
  }
  return sum;
}

/* Under a directive, a pointer, an unsigned `!=` and a bound behind a call are all counted. */
static int length_of(const int *lengths) { return lengths[0]; }

static void directed(void) {
  int a[CASES] = {0}, lengths[1] = {CASES};
#pragma acc data copy(a) copyin(lengths)
  {
#pragma acc parallel loop
    for (int *p = a + 1; p < a + CASES; p += 2) *p += 1;
#pragma acc parallel loop
    for (unsigned k = 3; k != CASES; k++) a[k] += 10;
#pragma acc parallel loop
    for (int i = CASES - 1; i >= 0; i -= 3) a[i] += 100;
#pragma acc parallel loop
    for (int i = 0; i < length_of(lengths); i++) a[i] += 1000;
  }
  for (int i = 0; i < CASES; i++) CHECK_EQUAL(a[i], i % 2 + 10 * (i >= 3) + 100 * ((CASES - 1 - i) % 3 == 0) + 1000);
}

int main(void) {
  AGREE(counted);
  AGREE(uncounted);
  AGREE(early_exits);
  AGREE(jumps);
  AGREE(switches);
  directed();
}
