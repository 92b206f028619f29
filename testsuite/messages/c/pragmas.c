/* Slips in a pragma's line are reported there, also in a file that has no other directive. */
void f(float *a) {
#pragma parallel loop //~ warning: '#pragma parallel' is not OpenACC
  //~| help: put 'acc' after
  for (int i = 0; i < 9; i++) a[i] = 0;
#pragma ACC kernels //~ warning: '#pragma ACC' is not OpenACC
  for (int i = 0; i < 9; i++) a[i] = 0;
#pragma loop count(9)
  for (int i = 0; i < 9; i++) a[i] = 0;
#pragma acc data copy(a[0:9]) { //~ error: this brace is on the directive's line
    a[0] = 0;
  }
  return;
}
