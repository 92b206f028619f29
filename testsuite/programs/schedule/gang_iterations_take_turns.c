// The iterations of a gang loop take turns with the gang's work array, also on a core with vector instructions.
#include "check.h"

enum { N = 4096 };
double in[N], out[N];
int key[N];

static void by_section(int n, double *w) {
#pragma acc parallel private(w[0:n]) num_gangs(2) copyin(in, key) copyout(out)
  {
#pragma acc loop gang
    for (int i = 0; i < N; i++) {
      w[key[i]] = in[i];
      w[key[i] + 3] = in[i] + 1;
      out[i] = w[key[i]] * w[key[i] + 3] * in[i] / (in[i] + 1);
    }
  }
}

static void by_name(int n) {
  double w[n];
#pragma acc parallel private(w) num_gangs(2) copyin(in, key) copyout(out)
  {
#pragma acc loop gang
    for (int i = 0; i < N; i++) {
      w[key[i]] = in[i];
      w[key[i] + 3] = in[i] + 1;
      out[i] = w[key[i]] * w[key[i] + 3] * in[i] / (in[i] + 1);
    }
  }
}

int main(void) {
  double w[8];
  for (int i = 0; i < N; i++) in[i] = i % 17, key[i] = i * 5 % 3;
  by_section(8, w);
  for (int i = 0; i < N; i++) CHECK_CLOSE(out[i], in[i] * in[i], 1e-12);
  by_name(8);
  for (int i = 0; i < N; i++) CHECK_CLOSE(out[i], in[i] * in[i], 1e-12);
}
