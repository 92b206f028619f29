void smooth(int steps, float (*restrict u)[64], float (*restrict v)[64]) {
  for (int step = 0; step < steps; step++) {
#pragma acc serial present(u)
    u[0][1] = step;
#pragma acc parallel loop collapse(2) present(u, v)
    for (int j = 1; j < 63; j++)
      for (int i = 0; i < 64; i++) v[j][i] = u[j - 1][i] + u[j + 1][i];
  }
}
