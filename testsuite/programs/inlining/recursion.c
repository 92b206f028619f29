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

int main(void) {
  int got[N][2];
#pragma acc parallel loop copyout(got)
  for (int i = 0; i < N; i++) {
    got[i][0] = is_even(i % 6);
    got[i][1] = triangle(i % 6);
  }
  for (int i = 0; i < N; i++) CHECK(got[i][0] == (i % 2 == 0) && got[i][1] == triangle(i % 6));
}
