/* Which loop gets the lanes. */
typedef struct { float speeds[9]; } Cell;

void relax(int n, const Cell *restrict from, Cell *restrict to) {
#pragma acc parallel loop present(from, to)
  for (int i = 1; i < n; i++) { //~ info: gang, vector
    float own[9], density = 0;
    own[0] = from[i].speeds[0];
    for (int k = 1; k < 9; k++) own[k] = from[i - k % 2].speeds[k];
    for (int k = 0; k < 9; k++) density += own[k];
    for (int k = 0; k < 9; k++) to[i].speeds[k] = density - own[k]; //~ info: loop seq
  }
}

void butterflies(int n, int half, float *restrict a, const float *restrict twiddles) {
#pragma acc parallel loop collapse(2) present(a, twiddles)
  for (int i = 0; i < n; i += 2 * half) //~ info: threadIdx.y
    for (int j = 0; j < half; j++) //~ info: threadIdx.x
      a[i + j] += twiddles[j] * a[i + j + half];
}
