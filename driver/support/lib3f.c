/* The Unix routines that old Fortran declares `external`. gfortran has them only as intrinsics, which that
   declaration hides. Each is weak, so a program's own routine of the same name wins. */

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define ROUTINE __attribute__((weak))

int32_t _gfortran_iargc(void);
void _gfortran_getarg_i4(const int32_t *position, char *value, size_t length);
void _gfortran_getenv(const char *name, char *value, size_t name_length, size_t value_length);
void _gfortran_flush_i4(const int32_t *unit);
void _gfortran_fdate_sub(char *date, size_t length);
int32_t _gfortran_system(const char *command, size_t length);
int32_t _gfortran_hostnm(char *name, size_t length);
int32_t _gfortran_getcwd(char *path, size_t length);
int32_t _gfortran_chdir_i4(const char *path, size_t length);
int32_t _gfortran_unlink(const char *path, size_t length);
void _gfortran_srand(const int32_t *seed);
int32_t _gfortran_irand(const int32_t *flag);
float _gfortran_rand(const int32_t *flag);

ROUTINE int32_t iargc_(void) { return _gfortran_iargc(); }
ROUTINE void getarg_(const int32_t *position, char *value, size_t length) { _gfortran_getarg_i4(position, value, length); }
ROUTINE void flush_(const int32_t *unit) { _gfortran_flush_i4(unit); }
ROUTINE void fdate_(char *date, size_t length) { _gfortran_fdate_sub(date, length); }
ROUTINE int32_t system_(const char *command, size_t length) { return _gfortran_system(command, length); }
ROUTINE int32_t hostnm_(char *name, size_t length) { return _gfortran_hostnm(name, length); }
ROUTINE int32_t getcwd_(char *path, size_t length) { return _gfortran_getcwd(path, length); }
ROUTINE int32_t chdir_(const char *path, size_t length) { return _gfortran_chdir_i4(path, length); }
ROUTINE int32_t unlink_(const char *path, size_t length) { return _gfortran_unlink(path, length); }
ROUTINE void srand_(const int32_t *seed) { _gfortran_srand(seed); }
ROUTINE int32_t irand_(void) { return _gfortran_irand(NULL); }
ROUTINE int32_t getpid_(void) { return getpid(); }
ROUTINE int32_t time_(void) { return (int32_t)time(NULL); }
ROUTINE void sleep_(const int32_t *seconds) { sleep(*seconds); }
ROUTINE void exit_(const int32_t *status) { exit(*status); }
ROUTINE void abort_(void) { abort(); }

ROUTINE void getenv_(const char *name, char *value, size_t name_length, size_t value_length) {
  _gfortran_getenv(name, value, name_length, value_length);
}

/* PGI's `rand` is double precision and other compilers' is real, and programs declare it either way. A real result is
   the low half of the same register, so this double holds it there, in place of its own last 32 bits. */
ROUTINE double rand_(void) {
  float as_real = _gfortran_rand(NULL);
  double either = as_real;
  memcpy(&either, &as_real, sizeof as_real);
  return either;
}

/* gfortran's own `etime` wants an array descriptor, where an external routine is given the bare array. */
static float processor_seconds(float user_and_system[2]) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  user_and_system[0] = usage.ru_utime.tv_sec + usage.ru_utime.tv_usec * 1e-6f;
  user_and_system[1] = usage.ru_stime.tv_sec + usage.ru_stime.tv_usec * 1e-6f;
  return user_and_system[0] + user_and_system[1];
}

ROUTINE float etime_(float user_and_system[2]) { return processor_seconds(user_and_system); }

ROUTINE float dtime_(float user_and_system[2]) {
  static float last[2];
  float now[2];
  processor_seconds(now);
  for (int i = 0; i < 2; i++) {
    user_and_system[i] = now[i] - last[i];
    last[i] = now[i];
  }
  return user_and_system[0] + user_and_system[1];
}
