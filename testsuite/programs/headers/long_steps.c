// A step times the number of threads does not fit in the index's type.
#include "check.h"

enum { STEP = 89478485, TRIPS = 41, ROWS = 3 };

int main(void) {
    int ends[ROWS][2], up[ROWS][TRIPS] = {0}, down[ROWS][TRIPS] = {0};
    for (int row = 0; row < ROWS; row++) ends[row][0] = row - 20, ends[row][1] = 20;
#pragma acc parallel loop gang vector_length(32)
    for (int row = 0; row < ROWS; row++) {
#pragma acc loop vector
        for (int i = STEP * ends[row][0]; i <= STEP * ends[row][1]; i += STEP) up[row][i / STEP + 20] += i % 7 + 10;
#pragma acc loop vector
        for (int i = STEP * ends[row][1]; i >= STEP * ends[row][0]; i -= STEP) down[row][i / STEP + 20] += i % 7 + 10;
    }
    for (int row = 0; row < ROWS; row++) {
        for (int trip = 0; trip < TRIPS; trip++) {
            int want = trip < row ? 0 : STEP * (trip - 20) % 7 + 10;
            CHECK_EQUAL(up[row][trip], want);
            CHECK_EQUAL(down[row][trip], want);
        }
    }
}
