/* The specification's restrictions on what stands inside a construct. */
#pragma acc routine vector
void too_wide(float *a) {
#pragma acc loop gang //~ error: 'gang' loop cannot stand in 'too_wide', which is a 'vector' routine
  for (int i = 0; i < 9; i++) a[i] = 0;
}

void nesting(float a[9][9], int n) {
#pragma acc parallel loop vector
  for (int i = 0; i < 9; i++)
#pragma acc loop gang //~ error: 'gang' loop cannot stand inside a 'vector' loop
    for (int j = 0; j < 9; j++) a[i][j] = 0;

#pragma acc parallel loop collapse(2) //~ error: needs 2 nested counted loops, but there are only 1
  for (int i = 0; i < 9; i++) a[i][0] = 0;

#pragma acc parallel loop collapse(n) //~ error: 'collapse' needs a constant
  for (int i = 0; i < 9; i++) a[i][0] = 0;

#pragma acc parallel loop gang
  for (int i = 0; i < 9; i++)
    if (a[i][0] > 0) break; //~ warning: cannot jump out of the parallel loop ... so it runs in order

#pragma acc parallel
  {
#pragma acc update self(a[0:9]) //~ error: 'update' cannot stand inside a compute region
  }
}

void clauses(float *p) {
  float table[9], x = 0, y = 0;
#pragma acc parallel loop default(none) //~ error: 'table' needs a data clause
  for (int i = 0; i < 9; i++) table[i] = 0;

#pragma acc parallel loop reduction(| : x) //~ error: bitwise operator needs an integer
  for (int i = 0; i < 9; i++) x += i;

#pragma acc parallel vector_length(0) //~ error: 'vector_length' must be positive
  p[0] = 0;

#pragma acc parallel copy(x, y)
  {
#pragma acc atomic update //~ error: 'atomic update' must be followed by a form like
    x = y + 1;
#pragma acc atomic read //~ error: 'atomic read' must be followed by a form like
    x = y + p[0];
  }
}

void rows(float **table, int n, int m) {
#pragma acc data region copy(table[0:n][0:m]) //~ error: is read as [first:last] here
  n = 0;

#pragma acc parallel copy(n)
  {
#pragma acc atomic update
    n *= 0;
  }
}

#pragma acc routine gang(dim : 4) //~ error: a gang dimension is 1, 2 or 3
void device_pointers(float *p, int n) {
#pragma acc parallel deviceptr(n) //~ error: 'n' in 'deviceptr' is not a pointer
  p[0] = n;
#pragma acc update self(p[0:1])
#pragma acc data deviceptr(p) copy(p[0:n]) //~ error: 'p' is in 'deviceptr', so it cannot be copied
  p[0] = 0;
}

#pragma acc routine seq
void declared_twice(float *a);
#pragma acc routine(declared_twice) vector //~ error: a 'vector' routine here, but a 'seq' routine at

void parts(float *a, int n, double real) {
#pragma acc parallel num_gangs(2.5) //~ error: '2.5' is double, where an integer is needed
  a[0] = 0;
#pragma acc parallel vector_length(real) copy(a[0:1e3]) //~ warning: 'real' is double, where an integer is needed
  a[0] = 0;
#pragma acc parallel loop reduction(+:a[0], a[2]) //~ error: separate parts of 'a'
  for (int i = 0; i < n; i++) a[0]++, a[2]++;
#pragma acc parallel loop reduction(+:a[0]) reduction(*:a[1]) //~ error: separate parts of 'a'
  for (int i = 0; i < n; i++) a[0]++, a[1] *= 2;
#pragma acc parallel loop reduction(+:a[0:1]) private(a[1:1]) //~ error: separate parts of 'a'
  for (int i = 0; i < n; i++) a[1] = i, a[0] += a[1];
#pragma acc parallel loop reduction(+:a[0]) //~ error: 'a[0]' in 'reduction' is one element, but the code uses others
  for (int i = 1; i < n; i++) a[0] += a[i];
#pragma acc parallel loop private(a[n]) //~ error: 'a[n]' in 'private' is one element
  for (int i = 0; i < 99; i++) a[i % n] = i;
}
