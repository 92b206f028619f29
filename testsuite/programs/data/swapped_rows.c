// A `present` clause attaches rows as the host has them, after it has swapped two that were attached already.
//@ unchecked: `check` takes a pointer that the host has swapped for stale data
#include "check.h"
#include <stdlib.h>

int main(void) {
    int n = 1000;
    double *rows[4];
    for (int i = 0; i < 4; i++) rows[i] = calloc(n, sizeof(double));
#pragma acc enter data copyin(rows[0:4][0:n])
    for (int step = 0; step < 3; step++) {
#pragma acc parallel loop present(rows[0:4][0:n])
        for (int j = 0; j < n; j++) rows[2][j] = rows[1][j] + 1;
        double *old = rows[1];
        rows[1] = rows[2];
        rows[2] = old;
    }
#pragma acc exit data copyout(rows[0:4][0:n])
    CHECK(rows[1][5] == 3 && rows[2][5] == 2);
    return 0;
}
