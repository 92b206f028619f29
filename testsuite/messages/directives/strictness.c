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
