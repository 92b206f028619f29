// A routine's array that is too large for the stack has the alignment that its type asks for.
//@ targets: multicore
#include "check.h"

enum { N = 9000 };
struct __attribute__((aligned(32))) Vector {
  double part[4];
};

#pragma acc routine seq
static void raise_parts(struct Vector *vector, int depth) {
  struct Vector copies[N];
  if (depth > 0) raise_parts(vector, depth - 1);
  for (int k = 0; k < N; k++) copies[k] = *vector;
  copies[depth].part[depth] += 1;
  *vector = copies[(int)vector->part[0]];
}

int main(void) {
  static struct Vector vectors[2];
#pragma acc parallel loop copy(vectors)
  for (int i = 0; i < 2; i++) raise_parts(&vectors[i], 1);
  for (int i = 0; i < 2; i++) CHECK(vectors[i].part[0] == 1 && vectors[i].part[1] == 1);
}
