void reflect(int n, int steps, double (*restrict u)[n]) {
#pragma acc kernels present(u[0:n])
  for (int step = 0; step < steps; step++)
    for (int j = 0; j < n; j++) u[j][0] = u[j][1] + step;
}
