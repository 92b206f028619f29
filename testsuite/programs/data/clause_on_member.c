// A member in no_create may be absent, and a clause on what a member's target points to leaves that target to the region.
#include "check.h"
#include <stdlib.h>

struct part { double *values; int kind; };
struct whole { struct part *parts; double *extra, *result, **rows; };

int main(int argc, char **argv) {
    int n = 1000, has_extra = argc > 5 && argv[5];
    struct whole s = {calloc(2, sizeof(struct part)), calloc(n, 8), calloc(n, 8), calloc(2, 8)};
#pragma acc parallel loop no_create(s.extra[0:n])
    for (int i = 0; i < n; i++) s.result[i] = has_extra ? s.extra[i] : 1;
    CHECK_EQUAL(s.result[4], 1);

    s.parts[0] = (struct part){s.result, 3};
#pragma acc parallel loop copy(s.parts[0].values[0:n])
    for (int i = 0; i < n; i++) s.parts[0].values[i] = s.parts[0].kind;
    CHECK_EQUAL(s.result[4], 3);

    s.rows[1] = s.result;
#pragma acc parallel loop copy(s.rows[1][0:n])
    for (int i = 0; i < n; i++) s.rows[1][i] += 1;
    CHECK_EQUAL(s.result[4], 4);
}
