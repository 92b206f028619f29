// Attached members and T** sections: each side keeps its own pointers, whatever is copied around them.
//@ targets: nvidia emulate opencl
//@ unchecked: it reads stale values on purpose, to see what was copied
#include "check.h"
#include <openacc.h>

enum { ROWS = 37, COLUMNS = 11, DEPTH = 5 };

struct vector {
  int size;
  double *values;
  int sum;
};

static void members(void) {
  struct vector vectors[3];
  double *pointers[3];
  for (int v = 0; v < 3; v++) vectors[v] = (struct vector){v + 4, pointers[v] = calloc(9, sizeof(double)), 0};
#pragma acc enter data create(vectors)
  for (int v = 0; v < 3; v++) {
#pragma acc enter data copyin(vectors[v].values[1:8])
  }
#pragma acc update device(vectors)
#pragma acc parallel loop present(vectors)
  for (int v = 0; v < 3; v++) {
    for (int i = 1; i < vectors[v].size; i++) vectors[v].values[i] = 10 * v + i;
    vectors[v].sum = v + 1;
  }
#pragma acc update self(vectors) async
#pragma acc wait
  for (int v = 0; v < 3; v++) {
    CHECK(vectors[v].values == pointers[v] && vectors[v].sum == v + 1);
#pragma acc exit data copyout(vectors[v].values[1:8])
    for (int i = 1; i < 9; i++) CHECK_EQUAL(pointers[v][i], i < v + 4 ? 10 * v + i : 0);
  }
#pragma acc exit data copyout(vectors)
  for (int v = 0; v < 3; v++) CHECK(vectors[v].values == pointers[v]);
}

static double *on_device(double **pointer) {
  double *value;
  acc_memcpy_from_device(&value, acc_deviceptr(pointer), sizeof value);
  return value;
}

static void attachments_are_counted(void) {
  double first[4], second[4];
  struct vector vector = {4, first, 0};
#pragma acc data copyin(vector) create(first, second)
  {
    acc_attach(&vector.values);
#pragma acc enter data attach(vector.values)
#pragma acc exit data detach(vector.values)
    CHECK(on_device(&vector.values) == acc_deviceptr(first));
    vector.values = second + 1;
    acc_attach(&vector.values);
    acc_attach(&vector.values);
    CHECK(on_device(&vector.values) == acc_deviceptr(second + 1));
    acc_detach_finalize(&vector.values);
    CHECK(on_device(&vector.values) == second + 1);
    // A pointer that the host has changed is no longer the one that was attached.
    acc_attach(&vector.values);
    vector.values = NULL;
#pragma acc update device(vector)
    CHECK(on_device(&vector.values) == NULL);
  }
}

static void a_neighbour_is_not_present(void) {
  double both[8], *second = both + 4, *seen;
#pragma acc data create(both[0:4])
#pragma acc host_data use_device(second) if_present
  seen = second;
  CHECK(seen == both + 4);
}

static void rows(int are_contiguous) {
  int *pool = calloc(ROWS * COLUMNS, sizeof(int)), *table[ROWS], **matrix = table;
  for (int i = 0; i < ROWS; i++) table[i] = are_contiguous ? pool + i * COLUMNS : calloc(COLUMNS, sizeof(int));
  unsigned long uploads = acc_copyins();
#pragma acc data copy(matrix[1:ROWS - 1][2:COLUMNS - 3])
  {
    CHECK_EQUAL(acc_copyins() - uploads, 2);
    for (int round = 0; round < 2; round++) {
#pragma acc parallel loop collapse(2)
      for (int i = 1; i < ROWS; i++)
        for (int j = 2; j < COLUMNS - 1; j++) matrix[i][j] += 100 * i + j;
    }
#pragma acc update self(matrix[3:2][4:1])
    CHECK(matrix[3][4] == 608 && matrix[4][4] == 808 && matrix[3][5] == 0);
  }
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) CHECK_EQUAL(matrix[i][j], i >= 1 && j >= 2 && j < COLUMNS - 1 ? 200 * i + 2 * j : 0);
  CHECK(!acc_is_present(table[5] + 2, 1));
}

static void planes(void) {
  short ***cube = malloc(DEPTH * sizeof *cube);
  for (int k = 0; k < DEPTH; k++) {
    cube[k] = malloc(ROWS * sizeof **cube);
    for (int i = 0; i < ROWS; i++) cube[k][i] = calloc(COLUMNS, sizeof ***cube);
  }
#pragma acc enter data create(cube[0:DEPTH][0:ROWS][0:COLUMNS]) async(2)
#pragma acc parallel loop collapse(3) present(cube) async(2)
  for (int k = 0; k < DEPTH; k++)
    for (int i = 0; i < ROWS; i++)
      for (int j = 0; j < COLUMNS; j++) cube[k][i][j] = 1000 * k + 20 * i + j;
#pragma acc exit data copyout(cube[0:DEPTH][0:ROWS][0:COLUMNS]) async(2)
#pragma acc wait(2)
  for (int k = 0; k < DEPTH; k++)
    for (int i = 0; i < ROWS; i++)
      for (int j = 0; j < COLUMNS; j++) CHECK_EQUAL(cube[k][i][j], 1000 * k + 20 * i + j);
}

int main(void) {
  members();
  attachments_are_counted();
  a_neighbour_is_not_present();
  rows(0);
  rows(1);
  planes();
  CHECK_EQUAL(acc_allocs(), acc_frees());
}
