void reflect(int n, int steps, float (*restrict u)[64]) {
  for (int step = 0; step < steps; step++)
#pragma acc parallel loop present(u[0:n])
    for (int j = 0; j < n; j++) u[j][0] = u[j][1];
}
