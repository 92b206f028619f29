// Rows that no clause names may differ in length, and those that a region steps over need not exist.
#include "check.h"
#include <stdlib.h>

int main(void) {
    int many = 1 << 20, few = 4;
    double **rows = malloc(8 * sizeof *rows);
    rows[0] = calloc(many, sizeof(double));
    rows[1] = calloc(few, sizeof(double));
#pragma acc kernels
    {
        for (int j = 0; j < many; j++) rows[0][j] = j;
        for (int j = 0; j < few; j++) rows[1][j] = 7;
    }
    CHECK_EQUAL(rows[0][many - 1], many - 1);
    CHECK_EQUAL(rows[1][3], 7);

    for (int i = 0; i < 8; i++) rows[i] = calloc(many, sizeof(double));
    for (int i = 1; i < 8; i += 2) free(rows[i]);
#pragma acc parallel loop
    for (int i = 0; i < 8; i += 2)
        for (int j = 0; j < 1000; j++) rows[i][j] += j;
    CHECK_EQUAL(rows[6][5], 5);
}
