// A permutation whose strides only the run knows gets warps that are patches, across the dense loop and the innermost.
//@ env: ACC_NOTIFY=1
//@ [nvidia emulate] stderr: launch kernel ... function=scatter ... block=4x64
//@ [nvidia emulate] stderr: launch kernel ... function=gather ... block=8x32
#include "check.h"

enum { NI = 37, NJ = 5, NK = 41, ALL = NI * NJ * NK };
static float in[ALL], out[ALL], back[ALL];

void scatter(int ni, int nj, int nk, int si, int sj, int sk) {
#pragma acc parallel loop collapse(3) copyin(in) copyout(out)
  for (int i = 0; i < ni; i++)
    for (int j = 0; j < nj; j++)
      for (int k = 0; k < nk; k++) out[i * si + j * sj + k * sk] = in[i + ni * (j + nj * k)];
}

void gather(int rows, int columns, const int *starts, int step) {
#pragma acc parallel loop collapse(2) copyin(out, starts[0:columns]) copyout(back)
  for (int i = 0; i < columns; i++)
    for (int j = 0; j < rows; j++) back[i + columns * j] = out[starts[i] + j * step];
}

int main(void) {
  int starts[NI];
  for (int n = 0; n < ALL; n++) in[n] = n;
  for (int i = 0; i < NI; i++) starts[i] = i * NJ * NK;
  scatter(NI, NJ, NK, NJ * NK, NK, 1);
  gather(NJ * NK, NI, starts, 1);
  for (int i = 0; i < NI; i++)
    for (int j = 0; j < NJ; j++)
      for (int k = 0; k < NK; k++) CHECK_EQUAL(back[i + NI * (j * NK + k)], i + NI * (j + NJ * k));
}
