/* What OpenCL C 1.2 cannot express. */
//@ targets: opencl

#pragma acc routine seq
static int paths(int n) { return n < 2 ? 1 : paths(n - 1) + paths(n - 2); }

void refused(int n, double *restrict a) {
#pragma acc parallel loop copy(a[0:n])
  for (int i = 0; i < n; i++) a[i] = paths(i); //~ error: 'paths' is recursive, which OpenCL does not allow

#pragma acc parallel loop copy(a[0:n])
  for (int i = 0; i < n; i++) {
    double own[2] = {1, 2}, *either = i % 2 ? own : &a[i]; //~ error: a pointer must stay in one kind of memory
    a[i] = *either;
  }
}
