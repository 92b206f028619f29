// Members of one structure are mapped one by one, and a region finds them all, with those that it maps itself.
//@ targets: nvidia emulate opencl
//@ unchecked: it reads stale values on purpose, to see what was copied
#include "check.h"
#include <openacc.h>

enum { N = 1031 };
static struct Fields { double a[N], unused[N], b[N]; int n; double last[N]; } fields;
struct Vector { char tag; float scale; int *values; };

static void arrays_apart(void) {
  fields.n = N;
  for (int i = 0; i < N; i++) fields.a[i] = i;
#pragma acc data copyin(fields.a) copyout(fields.b[0:N])
  {
    fields.a[3] = -1;
#pragma acc parallel loop
    for (int i = 0; i < fields.n; i++) fields.b[i] = fields.a[i] + 1;
    CHECK(!acc_is_present(&fields.n, sizeof fields.n));
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(fields.b[i], i + 1);
}

static void only_what_is_used_moves(struct Fields *p) {
#pragma acc enter data create(zero : p->last)
  unsigned long before = acc_bytesin();
#pragma acc parallel loop
  for (int i = 0; i < N; i++) p->last[i] += i;
  CHECK_EQUAL(acc_bytesin(), before);
#pragma acc exit data copyout(p->last)
  for (int i = 0; i < N; i++) CHECK_EQUAL(p->last[i], i);
}

static void entered_in_turn(void) {
  int values[7] = {0};
  struct Vector v = {3, 2.5f, values};
#pragma acc enter data copyin(v.scale)
  acc_copyin(&v.tag, sizeof v.tag);
#pragma acc enter data copyin(v.values[0:7])
  v.tag = 0, v.scale = 0;
#pragma acc parallel loop present(v.tag, v.values)
  for (int i = 0; i < 7; i++) v.values[i] = v.tag + 2 * v.scale * i;
#pragma acc exit data copyout(v.tag, v.values[0:7]) delete(v.scale)
  CHECK(v.tag == 3 && v.scale == 0 && v.values == values && !acc_is_present(&v.tag, 1));
  for (int i = 0; i < 7; i++) CHECK_EQUAL(values[i], 3 + 5 * i);
}

static void attached_elements(void) {
  int cells[5] = {1, 2, 3, 4, 5}, *pointers[5], sum = 0;
  for (int i = 0; i < 5; i++) pointers[i] = &cells[4 - i];
#pragma acc data copyin(cells, pointers)
  {
    for (int i = 0; i < 5; i++) {
#pragma acc enter data attach(pointers[i])
    }
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < 5; i++) sum += i * *pointers[i];
  }
  CHECK_EQUAL(sum, 20);
}

int main(void) {
  arrays_apart();
  only_what_is_used_moves(&fields);
  entered_in_turn();
  attached_elements();
}
