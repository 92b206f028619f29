// Each mistake ends the program with PGI's line, and says where and what to do.
//@ targets: nvidia emulate opencl
//@ exit: 1
//@ variant: absent -DABSENT
//@ [absent] stderr: FATAL ERROR: data in PRESENT clause was not found on device 1: name=a[20:5] host:0x
//@ [absent] stderr: file:...errors.c main line:31
//@ [absent] stderr: Present: a[0:10], mapped as a[0:10] at ...errors.c:29
//@ [absent] stderr: presentcount:0+1 line:29 name:a[0:10]
//@ variant: partial -DPARTIAL
//@ [partial] stderr: FATAL ERROR: variable in data clause is partially present on the device: name=a[5:10]
//@ [partial] stderr: Needed: a[5:10].
//@ [partial] stderr: Map a[0:15] in one clause at ...errors.c:29
//@ variant: unattached -DUNATTACHED
//@ [unattached] targets: emulate
//@ [unattached] stderr: illegal address during kernel execution: write of 8 bytes
//@ [unattached] stderr: main line:37
//@ [unattached] stderr: host pointer
//@ variant: before -DBEFORE
//@ [before] targets: emulate
//@ [before] stderr: 8 bytes before the start of a device block of 80 bytes
//@ variant: exhausted -DEXHAUSTED
//@ [exhausted] stderr: Out of memory allocating 8796093022208 bytes of device memory: name=b[0:1L<<40]
//@ [exhausted] stderr: total/free device memory

int main(int count, char **arguments) {
  static double storage[30], other[30];
  double *a = storage, *b = other;
  struct { double *pointer; } holders[2] = {{other}, {other + 9}};
#pragma acc enter data copyin(a[0:10])
#if defined ABSENT
#pragma acc parallel loop present(a[20:5])
  for (int i = 20; i < 25; i++) a[i] = i;
#elif defined PARTIAL
#pragma acc enter data copyin(a[5:10])
#elif defined UNATTACHED
#pragma acc parallel loop copyin(holders)
  for (int i = 0; i < 2; i++) *holders[i].pointer = i;
#elif defined BEFORE
#pragma acc parallel loop copy(b[1:10])
  for (int i = 1; i <= 10; i++) b[i - count] = i;
#elif defined EXHAUSTED
#pragma acc exit data delete(a[0:10])
#pragma acc enter data create(b[0:1L<<40])
#endif
}
