void f(int n, int *a) {
  if (n)
#pragma acc update self(a[0:n]) //~ error: cannot be the body of an 'if' or a loop
    //~| help: braces
    a[0] = 1;

  if (n > 5) goto inside;
#pragma acc data copy(a[0:n]) //~ error: cannot jump into 'data'
  {
  inside:
    n = 2;
  }

  while (n--) {
#pragma acc parallel
    if (n == 3) break; //~ error: cannot jump out
  }

#pragma acc loop //~ warning: is in no compute region
  for (int i = 0; i < n; i++) a[i] = 0;

#pragma acc kernels //~ error: a statement must follow 'kernels'
  int declared = 0;
}
