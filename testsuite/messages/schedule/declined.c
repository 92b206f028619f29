// -Minfo=loop says why a nest does not get a form that is meant for its kind.
//@ flags: -Minfo=loop
void filter(int n, int taps, float *restrict y, const float *x) {
#pragma acc parallel loop vector_length(48) present(x, y)
  for (int i = 0; i < n; i++) { //~ info: Loop not given a cached window: its clauses ask for a block that does not suit
    //~^ no-info: cached records
    float sum = 0;
    for (int t = 0; t < taps; t++) sum += x[i + t];
    y[i] = sum;
  }
}

void react(int n, int m, double *restrict out, const int *part) {
#pragma acc parallel loop present(out, part)
  for (int i = 0; i < n; i++) { //~ info: Loop not given private arrays in shared memory: the copies would not fit
    double w[200] = {1};
    for (int r = 0; r < m; r++) w[part[r]] += i, w[part[r + 1]] -= 1;
    out[i] = w[7];
  }
}
