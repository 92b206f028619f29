// A `size_t` loop whose start or lower bound has wrapped below zero has no trips, whatever the form of its condition.
#include "check.h"

#define COUNT(count, header) for (header) count++
#define COUNT_ALL(count)                                      \
  COUNT(count[0], size_t j = i - 1; j <= i + 1 && j < n; j++); \
  COUNT(count[1], size_t j = i - 3; j + 1 < i; j++);           \
  COUNT(count[2], size_t j = i; j > i - 3 && j > 0; j--);      \
  COUNT(count[3], size_t j = i + 3; j-- > i - 2;)

int main(int argc, char **argv) {
  size_t n = 99 + argc;
  int got[100][4] = {0};
#pragma acc parallel loop copy(got)
  for (size_t i = 0; i < n; i++) {
    COUNT_ALL(got[i]);
  }
  for (size_t i = 0; i < n; i++) {
    int want[4] = {0};
    COUNT_ALL(want);
    for (int k = 0; k < 4; k++) CHECK_EQUAL(got[i][k], want[k]);
  }
}
