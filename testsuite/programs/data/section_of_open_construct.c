// A region uses the section that its own clause or a data construct names, though another section is present too.
//@ flags: -fopenmp
#include "check.h"
#include <omp.h>
#include <stdlib.h>

static double fixed[1000];
struct holder { double *values; };

int main(void) {
    double *a = calloc(1000, sizeof *a);
#pragma acc enter data copyin(a[0:100])
#pragma acc data copy(a[500:100])
    {
#pragma acc parallel loop
        for (int i = 500; i < 600; i++) a[i] += 1;
#pragma acc host_data use_device(a)
        {
            double *there = a;
#pragma acc parallel loop deviceptr(there)
            for (int i = 500; i < 600; i++) there[i] += 1;
        }
    }
#pragma acc exit data delete(a[0:100])
    CHECK_EQUAL(a[503], 2);

#pragma acc enter data copyin(a[0:500], fixed[0:500])
#pragma acc enter data copyin(a[500:500], fixed[500:500])
    for (int first = 0; first < 1000; first += 500) {
#pragma acc data present(a[first:500], fixed[first:500])
#pragma acc parallel loop
        for (int i = first; i < first + 500; i++) fixed[i] = a[i] += 1;
    }
#pragma acc exit data copyout(a[0:500], a[500:500], fixed[0:500], fixed[500:500])
    CHECK_EQUAL(a[3], 1);
    CHECK_EQUAL(fixed[503], 3);

#pragma omp parallel num_threads(2)
    {
        int first = omp_get_thread_num() * 500;
#pragma acc data copy(a[first:400])
        {
#pragma omp barrier
#pragma acc parallel loop
            for (int i = first; i < first + 400; i++) a[i] += 1;
#pragma omp barrier
        }
    }
    CHECK_EQUAL(a[3], 2);
    CHECK_EQUAL(a[503], 4);

    struct holder s = {a};
#pragma acc enter data copyin(s, s.values[0:500])
#pragma acc enter data copyin(s.values[500:500])
#pragma acc parallel loop present(s.values[500:500])
    for (int i = 500; i < 1000; i++) s.values[i] = 7;

    double *from_one = a + 499;
#pragma acc data present(from_one[1:500])
#pragma acc parallel loop
    for (int i = 1; i <= 500; i++) from_one[i] += 1;
#pragma acc exit data copyout(s.values[0:500], s.values[500:500]) delete(s)
    CHECK_EQUAL(a[503], 8);
    free(a);
}
