/* Complex operators, conversions and functions in all four quadrants and on the branch cuts. */
#include "check.h"
#include <complex.h>
#include <float.h>

enum { PARTS = 7, POINTS = PARTS * PARTS, RESULTS = 28 };
static const double parts[PARTS] = {0.0, 0.001, -0.6, 0.8, -1.5, 3.25, 25.0};

#define FUNCTIONS(F)                                                                                             \
  int k = 0;                                                                                                     \
  r[k++] = z + w, r[k++] = z - w, r[k++] = z * w, r[k++] = z / w, r[k++] = -z, r[k++] = F(conj)(z);              \
  r[k++] = z == w, r[k++] = z != 0, r[k++] = (int)z, r[k++] = z * 2 + 1, r[k++] = (float complex)z;              \
  r[k++] = F(cabs)(z), r[k++] = F(csqrt)(z), r[k++] = F(cexp)(z), r[k++] = z != 0 ? F(clog)(z) : 0;              \
  r[k++] = F(cpow)(z, w), r[k++] = F(csin)(z), r[k++] = F(ccos)(z), r[k++] = F(ctan)(z), r[k++] = F(csinh)(z);   \
  r[k++] = F(ccosh)(z), r[k++] = F(ctanh)(z), r[k++] = F(casin)(z), r[k++] = F(cacos)(z), r[k++] = F(catan)(z);  \
  r[k++] = F(casinh)(z), r[k++] = F(cacosh)(z), r[k++] = F(catanh)(z);

#define DOUBLE(name) name
#define FLOAT(name) name##f

#pragma acc routine seq
static void in_double(double complex z, double complex w, double complex *r) { FUNCTIONS(DOUBLE) }

#pragma acc routine seq
static void in_float(float complex z, float complex w, double complex *r) { FUNCTIONS(FLOAT) }

static void compare(const double complex *got, const double complex *want, double tolerance) {
  for (int k = 0; k < RESULTS; k++) CHECK(cabs(got[k] - want[k]) <= tolerance * cabs(want[k]));
}

int main(void) {
  static double complex z[POINTS], got[POINTS][2][RESULTS];
  double complex w = 0.75 - 1.25 * I;
  float complex narrow = 1.5f + 0.5f * I;
  for (int i = 0; i < POINTS; i++) z[i] = CMPLX(parts[i / PARTS], parts[i % PARTS]);

#pragma acc parallel loop copyin(z) copyout(got)
  for (int i = 0; i < POINTS; i++) {
    in_double(z[i], w, got[i][0]);
    in_float(z[i], narrow, got[i][1]);
  }

  for (int i = 0; i < POINTS; i++) {
    double complex want[RESULTS];
    in_double(z[i], w, want);
    compare(got[i][0], want, 30 * DBL_EPSILON);
    in_float(z[i], narrow, want);
    compare(got[i][1], want, 30 * FLT_EPSILON);
  }
  return 0;
}
