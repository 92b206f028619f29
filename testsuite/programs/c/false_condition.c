// Under a false `if`, data clauses are not evaluated, and the condition is evaluated once.
#include "check.h"

struct vector {
  int length;
  double *values;
};

static int tests;

static int exists(struct vector *v) {
  tests++;
  return v != 0;
}

static void fill(struct vector *v, double value) {
#pragma acc data copy(v->values[0:v->length]) if(exists(v))
  {
#pragma acc parallel loop present(v->values[0:v->length]) if(v)
    for (int i = 0; i < 5; i++)
      if (v) v->values[i] = value;
  }
}

int main(void) {
  double values[5] = {0};
  struct vector v = {5, values};
  fill(0, 1);
  fill(&v, 2);
  CHECK_EQUAL(tests, 2);
  for (int i = 0; i < 5; i++) CHECK_EQUAL(values[i], 2);
}
