// A 32-bit counter may cover more than half of its type, with any step. NVIDIA's assembler unrolls such loops.
#include "check.h"

#define LOOP(header) \
  { \
    unsigned want = 0, in_order = 0, trips = 0, sum = 0; \
    for (header) want = want * 31 + i, trips += i; \
    _Pragma("acc serial copy(in_order)") for (header) in_order = in_order * 31 + i; \
    _Pragma("acc parallel loop vector num_gangs(1) vector_length(32) reduction(+:sum)") for (header) sum += i; \
    CHECK(in_order == want && sum == trips); \
  }

int main(int count, char **words) {
  int far = 2000000000 + count;
  LOOP(int i = -far; i < far; i += 10007)
  LOOP(int i = far; i >= -far; i -= 40000)
  LOOP(int i = -far; i <= far; i += 102261126)
}
