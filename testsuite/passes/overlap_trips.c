void f(int n, int levels, float b[restrict][1024], float a[restrict][1024]) {
#pragma acc parallel loop present(a, b)
  for (int i = 0; i < n; i++) {
    float s = 1;
    for (int k = 0; k < levels; k++) b[k][i] = s = a[k][i] / (1 + s);
  }
}
