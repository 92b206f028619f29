// A pointer without bounds may be absent under `no_create`, and may be the end of present data if it leads back
// into it. One that leads on from there is not present.
//@ targets: nvidia emulate opencl
//@ exit: failure
//@ stdout: reached
//@ stderr: data in PRESENT clause was not found ... name=next
#include "check.h"
#include <stdio.h>

enum { N = 16 };
static int both[2 * N], at[N], absent[N], out[N];

int main(int count, char **arguments) {
  int *end = both + N, *next = both + N, *lacking = absent;
  for (int i = 0; i < N; i++) both[i] = i, at[i] = i;
#pragma acc data copyin(both[0:N], at) no_create(absent, lacking[0:N])
  {
#pragma acc parallel loop copyout(out)
    for (int i = 0; i < N; i++) out[i] = count > 99 ? absent[i] + lacking[at[i]] : end[-1 - at[i]];
    for (int i = 0; i < N; i++) CHECK_EQUAL(out[i], N - 1 - i);
    puts("reached");
#pragma acc parallel loop copyout(out)
    for (int i = 0; i < N; i++) out[i] = next[at[i]];
  }
}
