// What every random program links with: it fills the arrays, and prints a digest of each result.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

// In the order of `Kind`.
#define KINDS(X) X(0, int) X(1, double) X(2, float) X(3, long) X(4, short) X(5, signed char) X(6, unsigned)

// Says whether to run the program. After a crash, the runner sets FIRST_PROGRAM to go on with the next one.
int begin_program(int position) {
  const char *first = getenv("FIRST_PROGRAM");
  if (first && position < atoi(first)) return 0;
  printf("program %d\n", position);
  fflush(stdout);
  return 1;
}

void end_program(void) {
  puts("end");
  fflush(stdout);
}

// Memory that ends at a page which may not be touched, or for a third of the sizes starts after one. A copy of too
// wide a section then faults.
void *fenced(unsigned long bytes) {
  enum { PAGE = 4096 };
  size_t room = (bytes + PAGE - 1) / PAGE * PAGE;
  char *pages = mmap(NULL, room + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + PAGE, room, PROT_READ | PROT_WRITE)) abort();
  return pages + PAGE + (bytes % 3 == 2 ? 0 : room - bytes);
}

// With whole numbers from `least` to 9.
void fill(void *data, int count, int kind, int least, int salt) {
  uint32_t state = salt;
  for (int at = 0; at < count; at++) {
    state = state * 1664525 + 1013904223;
    int value = least + (int)((state >> 16) * (10 - least) >> 16);
    switch (kind) {
#define STORE(number, type) \
  case number: ((type *)data)[at] = value; break;
      KINDS(STORE)
    }
  }
}

void note_number(const char *name, long value) { printf("%s %ld\n", name, value); }

void note_array(const char *name, const void *data, int count, int kind) {
  uint64_t digest = 0;
  for (int at = 0; at < count; at++) {
    switch (kind) {
#define ADD(number, type) \
  case number: digest = digest * 1000003 + (long)((const type *)data)[at]; break;
      KINDS(ADD)
    }
  }
  printf("%s %016lx\n", name, digest);
}
