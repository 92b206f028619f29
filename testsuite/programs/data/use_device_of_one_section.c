// `use_device` of a section gives that section's copy, when another section of the array has a copy of its own.
#include "check.h"

static void fill(double *x, double value) {
#pragma acc parallel loop deviceptr(x)
    for (int i = 0; i < 100; i++) x[i] = value;
}

int main(void) {
    static double halos[600];
#pragma acc enter data copyin(halos[100:100])
#pragma acc enter data copyin(halos[400:100])
#pragma acc host_data use_device(halos[100:100])
    fill(&halos[100], 2);
#pragma acc host_data use_device(halos[400:100])
    fill(&halos[400], 5);
#pragma acc exit data copyout(halos[100:100], halos[400:100])
    CHECK(halos[150] == 2 && halos[450] == 5);
    return 0;
}
