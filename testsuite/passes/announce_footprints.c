void smooth(int n, int steps, float (*restrict u)[64], float (*restrict v)[64]) {
#pragma acc kernels present(u[0:n], v[0:n])
  for (int step = 0; step < steps; step++) {
    u[0][1] = step;
    for (int j = 1; j < n - 1; j++)
      for (int i = 0; i < 64; i++) v[j][i] = u[j - 1][i] + u[j + 1][i];
  }
}
