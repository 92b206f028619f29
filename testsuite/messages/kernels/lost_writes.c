// A write under copyin draws a warning if the host reads the data next, and nothing can have brought it back.
#include <openacc.h>

double shared[9];
void fetch(void);
void show(double *);

double lost(int n, double *a, int steps) {
  double sum = 0, grid[3][9] = {{0}};
#pragma acc parallel loop copyin(a[0:n])
  for (int i = 0; i < n; i++) a[i] *= 2;
  //~^ warning: the device writes 'a' here, but 'copyin(a[0:n])' does not copy it back before the host reads it at line 15
  //~| help: use 'copy(a[0:n])'
  fetch();
  for (int i = 0; i < n; i++) sum += a[i];
#pragma acc data copyin(grid)
  for (int step = 0; step < steps; step++) {
#pragma acc parallel loop present(grid)
    for (int i = 0; i < 9; i++) grid[1][i] = step;  //~ warning: 'copyin(grid)' does not copy it back
    if (step == n) break;
  }
#pragma acc data copyin(shared)
  {
#pragma acc kernels
    for (int i = 0; i < 9; i++) shared[i] = i;  //~ warning: the device writes 'shared' here
    //~| help: add 'update self(shared)' before line 27
    sum += shared[2];
  }
  return sum + grid[1][4];
}

double brought_back(int n, double *a, double *b, double *c) {
#pragma acc data copyin(a[0:n])
  {
#pragma acc parallel loop
    for (int i = 0; i < n; i++) a[i] = i;
#pragma acc update self(a[0:n])
  }
#pragma acc data copy(b[0:n])
#pragma acc parallel loop copyin(b[0:n])
  for (int i = 0; i < n; i++) b[i] = i;
#pragma acc parallel loop copyin(c[0:n])
  for (int i = 0; i < n; i++) c[i] = i;
  acc_update_self(b, n * sizeof *b);
#pragma acc parallel loop copyin(shared)
  for (int i = 0; i < 9; i++) shared[i] = i;
  fetch();
  return a[0] + b[0] + c[0] + shared[0];
}

double not_read(int n, double *a, double *b, double *c, int offload) {
#pragma acc parallel loop copyin(a[0:n])
  for (int i = 0; i < n; i++) a[i] = i;
  a[0] = 1;
#pragma acc parallel loop copyin(b[0:n])
  for (int i = 0; i < n; i++) b[i] = i;
  show(b);
  if (offload) {
#pragma acc parallel loop copyin(c[0:n])
    for (int i = 0; i < n; i++) c[i] = i;
  } else {
    return c[0];
  }
  return a[0] + b[0];
}

int scalars(int n, const double *a) {
  int found = 0, copied = 0, in_kernels = 0, unread;
  double largest = 0;
#pragma acc parallel loop copyin(a[0:n]) copy(copied)
  for (int i = 0; i < n; i++) {
    if (a[i] < 0) found = 1;  //~ warning: 'found' is private to this region, so the host does not get this value
    //~| help: add 'copy(found)'
    if (a[i] < 0) copied = unread = 1;
    if (a[i] > largest) largest = a[i];
  }
#pragma acc kernels copyin(a[0:n])
  for (int i = 0; i < n; i++)
    if (a[i] < 0) in_kernels = 1;
  return found + copied + in_kernels + largest;
}

double too_early(double *a, double *work, int n) {
  double seen;
#pragma acc data copy(a[0:n]) create(work[0:n])
  {
#pragma acc parallel loop
    for (int i = 0; i < n; i++) a[i] = i;  //~ warning: 'copy(a[0:n])' does not copy it back before the host reads it
    //~| help: add 'update self(a[0:n])'
#pragma acc parallel loop
    for (int i = 0; i < n; i++) work[i] = i;  //~ warning: 'create(work[0:n])' does not copy it back
    seen = a[0];
  }
  return seen + work[0];
}

double on_either(double *a, int sizeofgrid, int is_offloaded) {
  double seen = 0;
#pragma acc data copy(a[0:sizeofgrid]) if(is_offloaded)
  {
#pragma acc parallel loop if(is_offloaded)
    {
      for (int i = 0; i < sizeofgrid; i++) a[i] = i;
      (void)0;
    }
    if (!is_offloaded) seen = a[0];
  }
  return seen;
}
