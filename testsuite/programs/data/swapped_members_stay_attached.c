// Members that `enter data` has attached are still attached after regions for which the host had swapped them.
//@ unchecked: `check` takes a pointer that the host has swapped for stale data
//@ targets: nvidia emulate multicore host
#include "check.h"
#include <stdlib.h>

struct Fields {
    double *p, *q;
};

#pragma acc routine seq
__attribute__((noinline)) void add(struct Fields *s, int i) {
    if (i > 5000)
        add(s, i - 5000);
    else
        s->p[i] += 5;
}

int main(void) {
    int n = 1000;
    struct Fields s = {calloc(n, sizeof(double)), calloc(n, sizeof(double))};
#pragma acc enter data copyin(s, s.p[0:n], s.q[0:n])
    for (int step = 0; step < 2; step++) {
#pragma acc parallel loop
        for (int i = 0; i < n; i++) s.q[i] = s.p[i] + 1;
        double *old = s.p;
        s.p = s.q;
        s.q = old;
    }
#pragma acc parallel loop present(s)
    for (int i = 0; i < n; i++) add(&s, i);
#pragma acc exit data copyout(s.p[0:n], s.q[0:n]) delete(s)
    CHECK(s.p[3] == 7 && s.q[3] == 1);
    return 0;
}
