# A stencil's products are fused with its sums by its text alone, so a pass of several steps rounds as single steps do.

# Prints the PTX of the kernel that runs several steps of this stencil.
pass_of() {
  cat >stencil.c <<EOF
void solve(int n, double u[][n], double v[][n], double a, double b) {
  for (int step = 0; step < 99; step++) {
#pragma acc parallel loop collapse(2) present(u, v)
    for (int j = 1; j < n - 1; j++)
      for (int i = 1; i < n - 1; i++) v[j][i] = $1;
    double (*old)[n] = u;
    u = v, v = old;
  }
}
EOF
  accc -O2 -ta=nvidia,keep -c stencil.c
  sed -n '/\.entry solve_steps/,/^}/p' stencil.ptx
}

# The product that a step stores is not fused into the next step.
succeeds pass_of 'a * (u[j][i - 1] + u[j][i + 1] + u[j - 1][i] + u[j + 1][i])'
said 'mul\.rn\.f64'
never_said 'fma\.rn|mul\.f64'

# A product that two cells share is fused in both.
succeeds pass_of 'a * u[j][i] + b * u[j][i - 1] + b * u[j][i + 1] + a * u[j - 1][i] + b * u[j + 1][i]'
said 'fma\.rn\.f64'
never_said 'add(\.rn)?\.f64'
