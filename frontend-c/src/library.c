# 1 "<accc>"
// The functions of the C library that are easier to write in C than to build as IR. A region's call of `f` goes to
// `__acc_f`, which is translated like the user's own functions. This file is not preprocessed.
// Its loops are not counted ones, so that they take no part in schedules and reports.
;
static void *__acc_memcpy(void *to, const void *from, unsigned long size) {
  while (size) size--, ((char *)to)[size] = ((const char *)from)[size];
  return to;
}

static void *__acc_memmove(void *to, const void *from, unsigned long size) {
  if (to > from) return __acc_memcpy(to, from, size);
  unsigned long i = 0;
  while (i < size) ((char *)to)[i] = ((const char *)from)[i], i++;
  return to;
}

static void *__acc_memset(void *to, int byte, unsigned long size) {
  while (size) size--, ((char *)to)[size] = byte;
  return to;
}

static int __acc_memcmp(const void *a, const void *b, unsigned long size) {
  unsigned long i = 0;
  while (i < size && ((const char *)a)[i] == ((const char *)b)[i]) i++;
  return i < size ? ((const unsigned char *)a)[i] - ((const unsigned char *)b)[i] : 0;
}

static unsigned long __acc_strlen(const char *text) {
  unsigned long length = 0;
  while (text[length]) length++;
  return length;
}

static int __acc_strncmp(const char *a, const char *b, unsigned long most) {
  unsigned long i = 0;
  while (i < most && a[i] && a[i] == b[i]) i++;
  return i < most ? (unsigned char)a[i] - (unsigned char)b[i] : 0;
}

static int __acc_strcmp(const char *a, const char *b) { return __acc_strncmp(a, b, -1); }

static char *__acc_strcpy(char *to, const char *from) {
  __acc_memcpy(to, from, __acc_strlen(from) + 1);
  return to;
}

static double __acc_modf(double x, double *whole) {
  *whole = __builtin_trunc(x);
  return __builtin_copysign(__builtin_isinf(x) ? 0 : x - __builtin_trunc(x), x);
}

static float __acc_modff(float x, float *whole) {
  *whole = __builtin_truncf(x);
  return __builtin_copysignf(__builtin_isinf(x) ? 0 : x - __builtin_truncf(x), x);
}

static long double __acc_modfl(long double x, long double *whole) {
  *whole = __builtin_truncl(x);
  return __builtin_copysignl(__builtin_isinf(x) ? 0 : x - __builtin_truncl(x), x);
}

static double __acc_frexp(double x, int *exponent) {
  int power = x == 0 || !__builtin_isfinite(x) ? 0 : __builtin_ilogb(x) + 1;
  *exponent = power;
  return __builtin_ldexp(x, -power);
}

static float __acc_frexpf(float x, int *exponent) { return __acc_frexp(x, exponent); }

static long double __acc_frexpl(long double x, int *exponent) {
  int power = x == 0 || !__builtin_isfinite(x) ? 0 : __builtin_ilogbl(x) + 1;
  *exponent = power;
  return __builtin_ldexpl(x, -power);
}

static double __acc_scalbln(double x, long power) {
  return __builtin_ldexp(x, power > 9999 ? 9999 : power < -9999 ? -9999 : power);
}

static float __acc_scalblnf(float x, long power) { return __acc_scalbln(x, power); }

// The quotient has to be right in its sign and its lowest three bits.
static double __acc_remquo(double x, double y, int *quotient) {
  double rest = __builtin_remainder(x, y), reduced = __builtin_fmod(x, 8 * y);
  *quotient = __builtin_isnan(rest) ? 0 : (int)__builtin_rint((reduced - rest) / y) % 8;
  return rest;
}

static float __acc_remquof(float x, float y, int *quotient) { return __acc_remquo(x, y, quotient); }

static double __acc_nexttoward(double x, long double y) {
  return x == y || y != y ? y : __builtin_nextafter(x, y > x ? __builtin_inf() : -__builtin_inf());
}

static float __acc_nexttowardf(float x, long double y) {
  return x == y || y != y ? y : __builtin_nextafterf(x, y > x ? __builtin_inf() : -__builtin_inf());
}

static double __acc_lgamma_r(double x, int *sign) {
  *sign = __builtin_signbit(x) && (x == 0 || __builtin_fmod(__builtin_floor(x), 2) != 0) ? -1 : 1;
  return __builtin_lgamma(x);
}

static _Complex double __acc_cproj(_Complex double z) {
  if (!__builtin_isinf(__real__ z) && !__builtin_isinf(__imag__ z)) return z;
  return __builtin_complex(__builtin_inf(), __builtin_copysign(0, __imag__ z));
}

static _Complex float __acc_cprojf(_Complex float z) { return __acc_cproj(z); }
