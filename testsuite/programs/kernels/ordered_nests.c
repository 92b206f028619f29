// A result that depends on the order is the serial loop's, however a nest's loops are shared out.
#include "check.h"
#include <math.h>

#define N 300
float a[N][N];

int main(int count, char **words) {
  for (int n = 20 + count; n <= N; n += 260) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) a[i][j] = -1;
    a[n - 2][4] = 7, a[n - 1][10] = NAN, a[n - 1][12] = 1;
    float most = -5, product = 3;
    // A NaN in the middle of a row starts the maximum again.
#pragma acc kernels
    for (int i = 0; i < n; i++)
      for (int j = 2; j <= i; j += 2) most = most >= a[i][j] ? most : a[i][j];
    CHECK(most == 1);

    // The two inner loops are collapsed, though the outer two could have been.
#pragma acc kernels vector_length(32)
    for (int i = 0; i < n; i++) {
#pragma acc loop gang(40)
      for (int j = 0; j < n; j += 3)
        for (int k = i + 1; k < n; k++) product *= a[i / 2][j] * a[k / 2][k] * (i == 2 && j == 6 && k == 9 ? 2 : 1);
    }
    CHECK(product == 6);
  }
}
