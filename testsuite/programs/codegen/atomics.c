/* Contended atomic updates of every width: by one instruction, by compare-and-swap, and under a lock. */
#include "check.h"
#include <complex.h>

enum { N = 1001 };

static void narrow_and_wide(void) {
  struct { unsigned char bytes[3]; short half; int word; unsigned bits; long wide; float single; double real; } t = {0};
  t.real = 1;
#pragma acc parallel loop copy(t)
  for (int i = 0; i < N; i++) {
#pragma acc atomic
    t.bytes[i % 3]++;
#pragma acc atomic
    t.half -= 3;
#pragma acc atomic
    t.word += 2L * i;
#pragma acc atomic
    t.bits ^= 1u << i % 32;
#pragma acc atomic
    t.wide = 5 - t.wide;
#pragma acc atomic
    t.single -= 0.5f;
#pragma acc atomic
    t.real *= i % 100 ? 1 : 2;
  }
  CHECK(t.bytes[0] == 334 % 256 && t.bytes[1] == 334 % 256 && t.bytes[2] == 333 % 256);
  CHECK_EQUAL(t.half, -3 * N);
  CHECK_EQUAL(t.word, N * (N - 1));
  CHECK_EQUAL(t.bits, ~0u << N % 32);
  CHECK_EQUAL(t.wide, 5);
  CHECK_EQUAL(t.single, -0.5 * N);
  CHECK_EQUAL(t.real, 2048);
}

static void every_old_value_is_seen_once(void) {
  int count = 0, by_count[N] = {0}, by_real[N] = {0}, by_swap[N + 1] = {0};
  double real = 0;
  long last = N;
#pragma acc parallel loop copy(count, real, last, by_count, by_real, by_swap)
  for (int i = 0; i < N; i++) {
    int a;
    double b;
    long c;
#pragma acc atomic capture
    a = count++;
#pragma acc atomic capture
    b = real += 1;
#pragma acc atomic capture
    { c = last; last = i; }
    by_count[a] = by_real[(int)b - 1] = by_swap[c] = 1;
  }
  by_swap[last]++;
  for (int i = 0; i < N; i++) CHECK(by_count[i] == 1 && by_real[i] == 1 && by_swap[i] == 1);
}

static void complex_values(void) {
  double complex sum = 0, turned = 1;
  float complex narrow = 0;
#pragma acc parallel loop copy(sum, narrow)
  for (int i = 0; i < N; i++) {
#pragma acc atomic
    sum += i + 2 * I;
#pragma acc atomic
    narrow -= 1 - I;
  }
#pragma acc parallel loop copy(turned)
  for (int i = 0; i < N; i++) {
#pragma acc atomic
    turned *= I;
  }
  CHECK(sum == N * (N - 1) / 2 + 2 * N * I && narrow == -N + N * I && turned == I);
}

int main(void) {
  narrow_and_wide();
  every_old_value_is_seen_once();
  complex_values();
  return 0;
}
