/* What people bring from OpenMP and Fortran gets advice. */
void f(float a[9][9]) {
#pragma acc parallel loop shared(a) //~ error: unknown OpenACC clause 'shared'
  //~| help: shared already
  for (int i = 0; i < 9; i++) a[i][0] = 0;
#pragma acc end parallel //~ error: unknown OpenACC directive 'end'
  //~| help: ends with the statement
#pragma acc enter data copyin(a[0:9, 0:9]) //~ error: needs a variable or an array section
  //~| help: b[0:n][0:m]
  float b[9];
#pragma acc enter data create(b[9]) //~ error: 'b[9]' is one element, past the end
  //~| help: b[0:9]
}

void g(float *p, int n) {
#pragma acc enter data copyin(p[0:n * sizeof(float)]) //~ warning: looks like a number of bytes
#pragma acc data copy(p[0:n]) //~ warning: 'data' only moves data: the host sets 'p'
  for (int i = 0; i < n; i++) p[i] = 0;
}

void h(struct grid { int n; } *grid) {
#pragma acc enter data copyin(grid) //~ warning: 'grid' is a pointer, so this clause moves an address
  //~| help: grid[0:1]
}
