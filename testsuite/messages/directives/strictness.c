/* What PGI accepts beyond the specification. */
//@ variant: lenient
//@ variant: strict -acc=strict
//@ variant: very -acc=verystrict
void scale(float *restrict a, float t) {
#pragma acc parallel loop vector(64) copy(a[0:9])
  //~^ [strict] warning: a size on 'vector' only inside 'kernels'
  //~| [very] error: a size on 'vector' only inside 'kernels'
  for (int i = 0; i < 9; i++) a[i] *= t;
}

int one(void), two(void);
#pragma acc routine(one, two) seq
//~^ [strict] warning: only one name on 'routine'
//~| [very] error: only one name on 'routine'

float global[9];
#pragma acc declare copy(global)
//~^ [strict] warning: 'declare copy' only in a procedure
//~| [very] error: 'declare copy' only in a procedure
void declared(int n, float s) {
  float a[9], b[9];
#pragma acc declare link(a)
//~^ [strict] warning: only on global data
//~| [very] error: only on global data
#pragma acc declare create(b) copyin(b)
//~^ [strict] warning: 'b' is declared twice
//~| [very] error: 'b' is declared twice
#pragma acc parallel loop tile(n)
//~^ [strict] warning: a constant in 'tile'
//~| [very] error: a constant in 'tile'
  for (int i = 0; i < 9; i++) b[i] = 0;
#pragma acc parallel num_gangs(2, 3) reduction(+ : s)
//~^ [strict] warning: several gang dimensions
//~| [very] error: several gang dimensions
  s++;
#pragma acc kernels loop num_gangs(2) gang(3)
//~^ [strict] warning: 'num_gangs' has given already
//~| [very] error: 'num_gangs' has given already
  for (int i = 0; i < 9; i++) b[i] = 0;
#pragma acc update self(b) device_type(nvidia) async device_type(nvidia) wait
//~^ [strict] warning: 'nvidia' is named twice
//~| [very] error: 'nvidia' is named twice
}
