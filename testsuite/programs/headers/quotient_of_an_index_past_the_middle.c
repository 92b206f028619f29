// A quotient or a comparison of an unsigned index's distance from its start is right on both sides of 2^63.
//@ flags: -w
#include "check.h"

#define START 9223372036854775806ul
#define N 300
int a[N + 4], b[N], c[N + 4];

static void gather(const int *from, int *to) {
#pragma acc parallel loop
  for (unsigned long far = START + 2; far < START + 3; far++)
    for (int j = 0; j < N; j++) to[j] = from[j + (int)(far - START) / 3];
}

static void guard(void) {
#pragma acc kernels
  for (unsigned long far = START + 2; far < START + 5; far++)
    if ((int)(far - START) > 0) c[(int)(far - START)] = a[(int)(far - START) % 3];
}

int main(void) {
  for (int i = 0; i < N + 4; i++) a[i] = i + 1;
  gather(a, b);
  for (int i = 0; i < N; i++) CHECK_EQUAL(b[i], i + 1);
  guard();
  CHECK_EQUAL(100 * c[2] + 10 * c[3] + c[4], 312);
}
