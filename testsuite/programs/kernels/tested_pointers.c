// That two pointers are apart within one nest says nothing of the code that shares its kernel.
#include "check.h"

enum { N = 5003 };

static void beside_short_nest(int n, int *rows, const int *in, int *other) {
#pragma acc kernels loop seq
    for (int i = 2; i < 5; i++) {
        for (int j = 0; j < 3; j++) rows[n * i + j] = in[j] + 1;
#pragma acc loop seq
        for (int k = 0; k < n; k++) other[i] = -i;
    }
}

static void before_scan(int n, int *sums, const int *in, int *other) {
    int sum;
#pragma acc kernels copy(in[0:n]) copyout(sums[0:n])
    {
        sum = 0;
        other[0] = 1000;
        other[n - 1] = 1000;
        for (int i = 0; i < n; i++) {
            sum += in[i];
            sums[i] = sum;
        }
    }
}

int main(void) {
    static int all[N], sums[N];
    beside_short_nest(3, all, all, all);
    CHECK_EQUAL(all[8], 1);
    CHECK_EQUAL(all[11], -1);
    CHECK_EQUAL(all[14], -1);

    for (int i = 0; i < N; i++) all[i] = 1;
    before_scan(N, sums, all, all);
    for (int i = 0; i < N - 1; i++) CHECK_EQUAL(sums[i], 1000 + i);
    CHECK_EQUAL(sums[N - 1], 2000 + N - 2);
}
