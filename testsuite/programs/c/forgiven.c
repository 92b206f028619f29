/* Common mistakes whose meaning is plain draw a warning, and give the answer that was meant. */
#include "check.h"

enum { N = 1001 };

static void bare_pointers(void) {
  double *in = malloc(N * sizeof *in), *out = malloc(N * sizeof *out);
  for (int i = 0; i < N; i++) in[i] = i;
#pragma acc parallel loop copyout(out) //~ warning: 'out' is a pointer
  for (int i = 0; i < N; i++) out[i] = 2 * in[i];
#pragma acc data create(in) //~ warning: 'in' is a pointer
#pragma acc kernels
  for (int i = 0; i < N; i++) out[i] += in[i];
  for (int i = 0; i < N; i++) CHECK_EQUAL(out[i], 3 * i);
}

static void long_section(void) {
  int table[3][5];
#pragma acc parallel loop copyout(table[0:15]) //~ warning: is cut to 'table[0:3]'
  for (int i = 0; i < 15; i++) table[i / 5][i % 5] = i;
  for (int i = 0; i < 15; i++) CHECK_EQUAL(table[i / 5][i % 5], i);
}

static void braces(void) {
  static int a[N];
#pragma acc parallel loop //~ warning: these braces hold more
  {
    a[0] += 7;
    for (int i = 1; i < N; i++) a[i] += i;
  }
#pragma acc parallel loop
  {
    int i;
    for (i = 0; i < N; i++) a[i]++;
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(a[i], i ? i + 1 : 8);
}

static void endless_bound(size_t first, size_t most) {
  int count = 0;
#pragma acc parallel loop copy(count) //~ warning: cannot be counted
  for (size_t i = first; i < most; i++)
    if (++count == 5) break;
  CHECK_EQUAL(count, 5);
}

/* These are not OpenACC's canonical loops, but they are counted and so draw no warning. */
static void unsigned_loops(size_t n) {
  static int a[N];
#pragma acc parallel loop
  for (size_t i = n; i-- > 0;) a[i] = i;
#pragma acc parallel loop
  for (size_t i = 0; i + 1 < n; i++) a[i] *= 2;
  for (int i = 0; i < N; i++) CHECK_EQUAL(a[i], i + 1 < N ? 2 * i : i);
}

int main(void) {
  unsigned_loops(N);
  bare_pointers();
  long_section();
  braces();
  endless_bound(0, -1);
}
