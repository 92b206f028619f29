/* printf's arguments reach it at their own sizes and alignments. */
//@ stdout: 3 2.500 -9000000000 x word 100%
#include <stdio.h>

int main(void) {
  int three = 3;
  float real = 2.5f;
  long wide = -9000000000;
#pragma acc serial
  printf("%d %.3f %ld %c %s 100%%\n", three, real, wide, 'x', "word");
  return 0;
}
