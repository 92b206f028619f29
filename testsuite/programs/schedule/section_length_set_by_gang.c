// The length of a vector loop's section may be a value that its gang has just stored.
#include "check.h"

enum { ROWS = 30, COLUMNS = 200, BINS = 8 };
static int lengths[ROWS], totals[ROWS];

int main(void) {
    int bins[BINS];
#pragma acc parallel loop gang vector_length(128) private(bins)
    for (int i = 0; i < ROWS; i++) {
        for (int k = 0; k < BINS; k++) bins[k] = 0;
        lengths[i] = i % 4 + 1;
#pragma acc loop vector reduction(+ : bins[0:lengths[i]])
        for (int j = 0; j < COLUMNS; j++) bins[j % (i % 4 + 1)] += 1;
        totals[i] = 0;
        for (int k = 0; k < BINS; k++) totals[i] += bins[k];
    }
    for (int i = 0; i < ROWS; i++) CHECK_EQUAL(totals[i], COLUMNS);
    return 0;
}
