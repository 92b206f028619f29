/* libm with its macros, complex numbers, and output from a region. */
//@ stdout: item 3 of "list" is 1.50, x, 4000000000
//@ stdout: done
//@ flags: -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
#define _GNU_SOURCE
#include "support/agree.h"
#include <assert.h>
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

static double elementary(int i) {
  double x = (i + 1) / 70.0, sine, cosine;
  int sign;
  sincos(x, &sine, &cosine);
  sine += lgamma_r(4 * x - 3.99, &sign);
  sine += sign;
  return sin(x) + cos(x) * 2 + tan(x) + asin(x) + acos(x) * 3 + atan2(x, -2) + sinh(x) + cosh(x) + tanh(x) + asinh(x) +
         acosh(1 + x) + atanh(x) + exp(x) + exp2(x) + exp10(x) + expm1(x) + log(x) + log2(x) + log10(x) + log1p(x) +
         pow(x, 2.5) + cbrt(x) + hypot(x, 3) + erf(x) + 2 * erfc(x) + tgamma(x) + lgamma(x) + j0(x) + y1(1 + x) +
         jn(2, x) + sine - cosine + M_PI;
}

static double single(int i) {
  float x = (i + 1) / 70.0f;
  return sinf(x) + expf(x) + powf(x, 1.5f) + sqrtf(x) + fabsf(-x) + fmaxf(x, 0.5f) + atan2f(x, 2) + fmaf(x, x, 1);
}

static double exact(int i) {
  double x = (i - 33) * 0.75, whole;
  float whole_single;
  int power, power_single, quotient;
  double parts = modf(x, &whole) + modff(x, &whole_single) + frexp(x, &power) + frexpf(x, &power_single);
  parts += remquo(x, 4, &quotient) + (nexttoward(x, 0) - x) * 0x1p50 + (nexttowardf(x + 30, 99) - x) * 0x1p20;
  return parts + whole + 2 * whole_single + 3 * power + power_single + quotient % 8 + floor(x) + 2 * ceil(x) +
         3 * round(x) + trunc(x) + 5 * rint(x) + nearbyint(x) + lround(x) + 7 * lrint(x) + llroundf(x) + fmod(x, 2) +
         remainder(x, 2) + ldexp(x, 3) + scalbn(x, -1) + scalbln(x, 2) + fdim(x, 1) + fmin(x, 2) + copysign(2, x) +
         abs(i - 30) + labs(30L - i) + ilogb(i + 1.0) + logb(i + 1.0);
}

static long classes(int i) {
  const double samples[] = {0.0, -0.0, 1.5, -DBL_MAX, DBL_MIN / 4, INFINITY, -HUGE_VAL, NAN};
  double x = samples[i % 8], y = samples[i / 8 % 8];
  return !!isnan(x) + 2 * !!isinf(x) + 4 * !!isfinite(x) + 8 * !!isnormal(x) + 16 * !!signbit(x) + 32 * fpclassify(x) +
         256 * isless(x, y) + 512 * isgreaterequal(x, y) + 1024 * islessgreater(x, y) + 2048 * isunordered(x, y) +
         4096 * !!signbit((float)x) + 8192 * (x != y) + 16384 * !x;
}

static double complexes(int i) {
  double complex z = i / 16.0 + 0.5 * I, w = CMPLX(1, -i / 32.0);
  float _Complex small = 2.0if + i;
  z *= w;
  z = z / (w + 2) - conj(w) + -z * 3;
  __real__ w += 1;
  __imag__ small = 3;
  double complex sum = z + cexp(w) + csqrt(z) + clog(w) + cpow(w, 2) + csin(w) + small * ~small + cproj(z);
  return creal(sum) + 2 * cimag(sum) + cabs(z) + carg(w) + (z == w) + (w != 0) + (double)small + cimagf(small);
}

int main(void) {
  AGREE_CLOSELY(elementary, 1e-12);
  AGREE_CLOSELY(single, 1e-5);
  AGREE_CLOSELY(exact, 0);
  AGREE(classes);
  AGREE_CLOSELY(complexes, 1e-12);
#pragma acc parallel loop
  for (int i = 0; i < 9; i++) {
    assert(i < 9);
    if (i == 3) printf("item %d of \"%s\" is %.2f, %c, %lu\n", i, "list", i / 2.0f, 'x', 4000000000UL);
  }
#pragma acc serial
  puts("done");
}
