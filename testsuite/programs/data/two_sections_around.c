// A region uses the right elements where the data constructs around it name two sections of one array, or single rows.
//@ unchecked: a region spans two sections, which `check` refuses
#include "check.h"
#include <stdlib.h>

static double grid[40][40];

int main(void) {
    int n = 100;
    double *a = calloc(1000, sizeof *a), **rows = malloc(2 * sizeof *rows);
#pragma acc data copyin(a[0:n])
#pragma acc data copy(a[500:n])
#pragma acc parallel loop
    for (int i = 0; i < n; i++) a[500 + i] += 1;
    CHECK_EQUAL(a[503], 1);

#pragma acc data copyout(a[0:n]) copyin(a[500:n])
#pragma acc parallel loop
    for (int i = 0; i < 100; i++) a[i] = a[500 + i] + 1;
    CHECK_EQUAL(a[3], 2);

#pragma acc data copy(grid[0:10], grid[20:10])
#pragma acc parallel loop
    for (int i = 0; i < 10; i++) grid[i][0] = grid[20 + i][0] + 1;
    CHECK_EQUAL(grid[3][0], 1);

    rows[0] = a;
    rows[1] = calloc(n, sizeof *a);
#pragma acc data copyin(rows[0][0:n]) copy(rows[1][0:n])
#pragma acc parallel loop
    for (int i = 0; i < n; i++) rows[1][i] = rows[0][i] + 1;
    CHECK_EQUAL(rows[1][3], 3);

#pragma acc data copy(rows[1][0:n])
#pragma acc parallel loop
    for (int i = 0; i < n; i++) rows[1][i] += 1;
    CHECK_EQUAL(rows[1][3], 4);
    free(rows[1]);
    free(rows);
    free(a);
}
