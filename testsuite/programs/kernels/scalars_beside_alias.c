// The version of `kernels` for a scalar with two names copies the other scalars, pointers and indices as the usual one does.
//@ flags: -w
//@ stderr: another name reaches 'factor'
#include "check.h"

enum { N = 37 };

int main(void) {
    int out[N + 1] = {0}, *next = out, i = -1, length = 1;
    long factor = 1, *alias = &factor;
#pragma acc data copy(out)
    {
#pragma acc enter data copyin(factor, length)
#pragma acc kernels
        length = N;
#pragma acc kernels
        for (i = 0; i < length; i++) {
            *alias = i;
            *next++ = 2 * factor;
        }
#pragma acc exit data delete(factor, length)
    }
    CHECK_EQUAL(next - out, N);
    CHECK_EQUAL(i, N);
    for (int k = 0; k < N; k++) CHECK_EQUAL(out[k], 2 * k);
}
