void f(int n, int *start, int *sums) {
#pragma acc parallel loop gang present(start, sums)
  for (int j = 0; j < n; j++)
#pragma acc loop vector reduction(+:sums[start[j]:2])
    for (int i = 0; i < n; i++) sums[start[j] + i % 2]++;
}
