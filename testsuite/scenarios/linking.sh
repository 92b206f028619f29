# Objects are ordinary: any command links them, with or without the flags that compiled them.

accc -ta=emulate -c "$SUPPORT/scale.c" -o c.o
accf90 -ta=emulate -c "$SUPPORT/scale.f90" -o fortran.o
launches() {
  succeeds env ACC_NOTIFY=1 ./a.out
  said '^launch kernel'
}
accf90 c.o && launches
accc fortran.o && launches
accc c.o -lgomp -mp && launches
accc -ta=emulate,time c.o
succeeds ./a.out
said 'Timing data'
for linker in bfd gold; do
  command -v ld.$linker >/dev/null || continue
  accc -ta=emulate -fuse-ld=$linker c.o && launches
  never_said 'Timing data|warning'
done
succeeds accc -acc -Bstatic c.o
said "cannot load the GPU's driver"
read -ra flags < <(accc -print-link-flags)
gcc c.o "${flags[@]}" && launches

# The same source gives the same object.
accc -ta=emulate -g -c "$SUPPORT/scale.c" -o once.o
accc -ta=emulate -g -c "$SUPPORT/scale.c" -o twice.o
cmp once.o twice.o

# A kernel calls a routine that is in an archive, which also holds a member that must stay out.
cat >main.c <<'EOF'
#pragma acc routine seq
int triple(int);
int main(void) {
  int sum = 0;
#pragma acc parallel loop reduction(+:sum)
  for (int i = 0; i < 101; i++) sum += triple(i);
  return sum != 15150;
}
EOF
cat >triple.c <<'EOF'
#pragma acc routine seq
int triple(int value) { return 3 * value; }
EOF
cat >unused.c <<'EOF'
#pragma acc routine seq
int nowhere(int);
void unused(int *values) {
#pragma acc parallel loop copy(values[0:9])
  for (int i = 0; i < 9; i++) values[i] = nowhere(i);
}
EOF
accc -ta=emulate -c main.c triple.c unused.c
ar rcs libparts.a unused.o triple.o
accc main.o -L. -lparts && launches
ar rcsT libthin.a main.o unused.o triple.o
accc libthin.a && launches
fails accc main.o -o incomplete
said 'main.c:[0-9]+.*triple'
[[ ! -e incomplete ]]

# PGI links libm and OpenMP's clock unasked.
cat >clock.c <<'EOF'
#include <math.h>
#include <omp.h>
int main(void) { return cbrt(omp_get_wtime()) < 0; }
EOF
accc clock.c
./a.out
