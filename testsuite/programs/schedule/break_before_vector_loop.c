// Every lane has finished a sequential loop that ends by `break` before a vector loop overwrites what that one read.
#include "check.h"

enum { ROWS = 30, COLUMNS = 200 };
static int a[ROWS][COLUMNS];

int main(void) {
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++) a[i][j] = 1;
#pragma acc parallel loop gang vector_length(128)
    for (int i = 0; i < ROWS; i++) {
        int sum = 0;
        for (int k = 0; k < COLUMNS; k++) {
            if (sum >= 100) break;
            sum += a[i][k];
        }
#pragma acc loop vector
        for (int j = 0; j < COLUMNS; j++) a[i][j] = sum;
    }
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++) CHECK_EQUAL(a[i][j], 100);
    return 0;
}
