// What a gang has a copy of stays its own when a gang loop hands it to a routine, though a later loop needs every gang's results.
//@ flags: -w
//@ targets: nvidia emulate multicore host
#include "check.h"

enum { N = 400000 };
static int x[N], y[N];

#pragma acc routine seq
static void fill(int *work, int i, int k) {
    if (k < 0) return;
    work[k] = i + k;
    fill(work, i, k - 1);
}

static int wrong(int step) {
    int count = 0;
    for (int i = 0; i < N; i++) count += y[N - 1 - i] != i + step;
    return count;
}

int main(void) {
    int work[8] = {0}, value = 0;
#pragma acc parallel private(work)
    {
#pragma acc loop gang
        for (int i = 0; i < N; i++) {
            fill(work, i, 7);
            x[i] = work[7];
        }
#pragma acc loop gang
        for (int i = 0; i < N; i++) y[i] = x[N - 1 - i];
    }
    int in_array = wrong(7);
#pragma acc parallel
    {
#pragma acc loop gang
        for (int i = 0; i < N; i++) {
            fill(&value, i, 0);
            fill(&x[i], 0, 0);
            x[i] += value;
        }
#pragma acc loop gang
        for (int i = 0; i < N; i++) y[i] = x[N - 1 - i];
    }
    CHECK_EQUAL(wrong(0), 0);
    CHECK_EQUAL(in_array, 0);
    return 0;
}
