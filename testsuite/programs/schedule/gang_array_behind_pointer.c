// A gang's lanes finish reading its work array before the next iteration fills it, however the array is reached.
#include "check.h"

enum { ROWS = 200, COLUMNS = 300 };
double a[ROWS][COLUMNS], b[ROWS][COLUMNS];
int length[1] = {COLUMNS};

static void by_section(int n, double *w) {
#pragma acc parallel private(w[0:n]) num_gangs(2) copyin(a) copyout(b)
  {
#pragma acc loop gang
    for (int i = 0; i < ROWS; i++) {
#pragma acc loop vector
      for (int j = 0; j < n; j++) w[j] = a[i][j];
#pragma acc loop vector
      for (int j = 0; j < n; j++) b[i][j] = w[n - 1 - j];
    }
  }
}

static void sized_on_device(void) {
#pragma acc parallel num_gangs(2) copyin(a, length) copyout(b)
  {
    int n = length[0];
    double w[n];
#pragma acc loop gang
    for (int i = 0; i < ROWS; i++) {
#pragma acc loop vector
      for (int j = 0; j < n; j++) w[j] = a[i][j];
#pragma acc loop vector
      for (int j = 0; j < n; j++) b[i][j] = w[n - 1 - j];
    }
  }
}

static void check_reversed(void) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) CHECK_EQUAL(b[i][j], a[i][COLUMNS - 1 - j]);
}

int main(void) {
  double w[COLUMNS];
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) a[i][j] = i * COLUMNS + j;
  by_section(COLUMNS, w);
  check_reversed();
  sized_on_device();
  check_reversed();
}
