/* Structures as values: copied whole, chosen, packed, and passed to and from a routine. */
#include "check.h"

enum { N = 37 };
typedef struct { char tag; double weight; short steps[3]; } Item;
typedef struct __attribute__((packed)) { char tag; double weight; int count; } Packed;

#pragma acc routine seq
static Item heavier(Item item, int times) {
  item.weight *= times;
  item.steps[times % 3]++;
  return item;
}

int main(void) {
  Item items[N], other = {'o', 0.5, {7, 8, 9}};
  Packed packed[N];
  for (int i = 0; i < N; i++) {
    items[i] = (Item){'i', i, {1, 2, 3}};
    packed[i] = (Packed){'p', i, i};
  }

#pragma acc parallel loop copy(items, packed) firstprivate(other)
  for (int i = 0; i < N; i++) {
    items[i] = heavier(i % 2 ? items[i] : other, i);
    Packed copy = packed[i];
    packed[i].weight += copy.count;
    union { float real; unsigned char bytes[4]; } parts = {i + 0.1f};
    packed[i].tag = parts.bytes[0];
  }

  for (int i = 0; i < N; i++) {
    CHECK_EQUAL(items[i].tag, i % 2 ? 'i' : 'o');
    CHECK_EQUAL(items[i].weight, i % 2 ? i * i : 0.5 * i);
    CHECK_EQUAL(items[i].steps[i % 3], (i % 2 ? 2 : 8) + i % 3);
    union { float real; char bytes[4]; } parts = {i + 0.1f};
    CHECK(packed[i].tag == parts.bytes[0] && packed[i].weight == 2 * i && packed[i].count == i);
  }
  return 0;
}
