// A pointer that is set before a gang loop leads to the gang's own work array, though a later loop needs every gang's results.
#include "check.h"

enum { N = 300 };
static int x[N], y[N], key[N];

static void by_name_and_pointer(int n) {
#pragma acc parallel //~ warning: so it has one gang
    {
        int work[8];
        int *low = work, *high = work + 4;
#pragma acc loop gang
        for (int i = 0; i < n; i++) {
            for (int k = 0; k < 4; k++) {
                low[k] = i + k;
                high[k] = 7;
            }
            x[i] = low[key[i]] + high[key[i]];
        }
#pragma acc loop gang
        for (int i = 0; i < n; i++) y[i] = x[n - 1 - i]; //~ warning: while another gang writes
    }
    for (int i = 0; i < n; i++) CHECK_EQUAL(y[n - 1 - i], i + i % 4 + 7);
}

static void by_pointer_alone(int n) {
    int one[4], other[4];
#pragma acc parallel private(one, other) //~ warning: so it has one gang
    {
        int *work = n % 2 ? one : other;
#pragma acc loop gang
        for (int i = 0; i < n; i++) {
            for (int k = 0; k < 4; k++) work[k] = i + k;
            x[i] = work[key[i]];
        }
#pragma acc loop gang
        for (int i = 0; i < n; i++) y[i] = x[n - 1 - i]; //~ warning: while another gang writes
    }
    for (int i = 0; i < n; i++) CHECK_EQUAL(y[n - 1 - i], i + i % 4);
}

int main(void) {
    for (int i = 0; i < N; i++) key[i] = i % 4;
    by_pointer_alone(N);
    by_name_and_pointer(N);
    return 0;
}
