/* Recursive routines stay calls. They still reach globals, and have other routines inlined into them. */
//@ targets: nvidia emulate multicore host
#include "check.h"

enum { N = 67 };
static int offset = 3;
static const int squares[] = {0, 1, 4, 9, 16};

static int changes_its_own(int value) { value += offset; return value * 2; }
static int is_odd(int value);
static int is_even(int value) { return value == 0 ? squares[1] : is_odd(value - 1); }
static int is_odd(int value) { return value == 0 ? offset - 3 : is_even(value - 1); }
static long triangle(int value) { return value == 0 ? offset : changes_its_own(value) + triangle(value - 1); }

#pragma acc routine seq
static int steps_down(const int *from) {
  int below = *from - 1;
  return below > 0 ? 1 + steps_down(&below) : 1;
}

static void index_with_an_address(void) {
  int a[N], i, depth;
  for (i = 0; i < N; i++) a[i] = 1;
#pragma acc kernels
  {
#pragma acc loop auto
    for (i = 1; i < N; i++) a[i] += a[i - 1];
    i = 3, depth = steps_down(&i);
  }
  CHECK(a[N - 1] == N && depth == 3);
}

int main(void) {
  index_with_an_address();
  int got[N][2];
#pragma acc parallel loop copyout(got)
  for (int i = 0; i < N; i++) {
    got[i][0] = is_even(i % 6);
    got[i][1] = triangle(i % 6);
  }
  for (int i = 0; i < N; i++) CHECK(got[i][0] == (i % 2 == 0) && got[i][1] == triangle(i % 6));
}
