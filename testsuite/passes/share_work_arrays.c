void f(int n, int m, double *restrict out, const int *part) {
#pragma acc parallel loop present(out, part)
  for (int i = 0; i < n; i++) {
    double w[48];
    for (int s = 0; s < 48; s++) w[s] = i;
    for (int r = 0; r < m; r++) w[part[r]] *= 2;
    out[i] = w[7];
  }
}
