//@ targets: multicore
void f(int n, int m, float *restrict y, const float *x) {
#pragma acc parallel loop present(x, y)
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int j = 0; j < m; j++)
      if (x[i * m + j] > 0) sum += x[i * m + j];
    y[i] = sum;
  }
}
