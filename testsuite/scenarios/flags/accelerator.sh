# The flags and sub-options that choose targets, and change the code of regions.

# shellcheck source=/dev/null
source "$SUPPORT/effects.sh"

cat >work.c <<'END'
void work(int n, float *out, float *in) {
#pragma acc kernels copy(out[0:n]) copyin(in[0:n])
  for (int i = 0; i < n; i++) out[i] = (in[i] * in[i] + out[i]) / in[i];
}
END
cat >unmarked.c <<'END'
float a[999];
void work(void) {
#pragma acc parallel copy(a)
  for (int i = 0; i < 999; i++) a[i] = i;
}
END
cat >old.c <<'END'
float a[999];
void work(void) {
#pragma acc region
  for (int i = 0; i < 999; i++) a[i] = i;
}
END
# It looks at a result before it waits, and copies out memory that was never set.
cat >careless.c <<'END'
#include <stdio.h>
int early[9], unset[9] = {7};
int main(void) {
#pragma acc parallel loop copyout(early) async
  for (int i = 0; i < 9; i++) early[i] = 1;
  printf("early=%d\n", early[8]);
#pragma acc wait
#pragma acc enter data create(unset)
#pragma acc exit data copyout(unset)
  printf("unset=%d\n", unset[0]);
}
END
cat >stale.c <<'END'
int a[9];
int main(void) {
#pragma acc data copyin(a)
  {
    a[3] = 5;
#pragma acc parallel loop
    for (int i = 0; i < 9; i++) a[i]++;
#pragma acc update self(a)
  }
}
END
cat >where.c <<'END'
#include <openacc.h>
int on_host[1];
int main(void) {
#pragma acc serial copyout(on_host)
  on_host[0] = acc_on_device(acc_device_host);
}
END
echo 'real a(999); do concurrent (i = 1:999); a(i) = i; end do; print *, a; end' >concurrent.f90
ptx() { accc -ta=nvidia,keep -c work.c "$@" && cat work.ptx; }
report() { accc -Minfo=accel -c "$@"; }
launches() { ACC_NOTIFY=1 run "$@"; }

adds -acc _OPENACC macros
adds -fopenacc _OPENACC macros
removes -noacc _OPENACC macros -acc
removes -target=multicore OPENACC_GPU macros -acc
adds -ta=nvidia OPENACC_GPU macros -ta=multicore
adds -ta=multicore OPENACC_MULTICORE macros -ta=emulate
removes -ta=host OPENACC_MULTICORE macros -ta=nvidia
adds -ta=emulate '^launch kernel' launches -ta=host stale.c
adds -ta=opencl '^file work.cl$' accc -ta=host,keep -c work.c
adds -mp _OPENMP macros
cat >both.c <<'END'
float a[999];
void work(void) {
#pragma acc enter data create(a)
#pragma omp target teams loop
  for (int i = 0; i < 999; i++) a[i] = i;
}
END
adds -mp=gpu 'loop gang' report both.c -gpu=cc80
never_said create
adds -target=gpu 'loop gang' report both.c -mp
adds -acc create report both.c -mp=gpu
adds -fopenmp _OPENMP macros
removes -nomp _OPENMP macros -mp
adds -stdpar 'loop gang' report -acc concurrent.f90
adds -acc=stdpar 'loop gang' report -acc concurrent.f90
removes -nostdpar 'loop gang' report -stdpar concurrent.f90

adds -Minfo 'overlap' accc -acc -c work.c
adds -gpu=ptxinfo 'overlap' accc -acc -c work.c
adds -Minfo=loop 'Loop not tiled: it has no loads that iterations share' report -acc unmarked.c
adds -Minfo=all 'Loop not tiled' report -acc unmarked.c
removes -Mnoinfo 'overlap' report -acc work.c
removes -Msafeptr 'overlap' report -acc work.c
adds -Mnosafeptr 'overlap' report -acc work.c -Msafeptr
cat >steps.c <<'END'
float a[999];
void work(void) {
  for (int step = 0; step < 9; step++)
#pragma acc parallel loop
    for (int i = 0; i < 999; i++) a[i] += i;
}
END
removes -acc=nojoin 'Regions joined' report -acc steps.c
adds -acc=join 'Regions joined' report -acc=nojoin steps.c
removes -acc=noautopar 'loop gang' report -acc unmarked.c
adds -acc=autopar 'loop gang' report -acc=noautopar unmarked.c
adds -acc=strict 'warning: .*PGI' accc -acc -c old.c
adds -acc=verystrict 'error: .*PGI' accc -acc -c old.c
removes -acc=legacy 'PGI' accc -acc=verystrict -c old.c

adds -gpu=time 'Timing data' run -ta=emulate careless.c
adds -acc=sync 'early=1' run -ta=emulate careless.c
removes -acc=nowait 'early=1' run -ta=emulate,sync careless.c
adds -gpu=zeroinit 'unset=0' run -ta=emulate careless.c
echo >empty.c
adds -gpu=managed GPU_MANAGED_MEM accc -acc -E -dM empty.c
adds -gpu=unified GPU_UNIFIED_MEM accc -acc -E -dM empty.c
adds -gpu=separate GPU_SEPARATE_MEM accc -acc -gpu=mem:unified -E -dM empty.c
removes -gpu=nomanaged GPU_MANAGED_MEM accc -acc -gpu=managed -E -dM empty.c
removes -gpu=nounified GPU_UNIFIED_MEM accc -acc -gpu=unified -E -dM empty.c
adds -gpu=check 'stale.c:[0-9]+' run -ta=emulate stale.c
adds -gpu=autocompare 'differ' run -ta=emulate where.c

adds -gpu=keep '^file work.ptx$' accc -acc -c work.c
adds -gpu=lineinfo '\.loc\s+1 3 ' ptx
removes -gpu=nolineinfo '\.loc\s' ptx -gpu=lineinfo
adds -gpu=fastmath '(div|rcp)\.(approx|full)' ptx
removes -gpu=nofastmath '(div|rcp)\.(approx|full)' ptx -gpu=fastmath
adds -Mfprelaxed '(div|rcp)\.(approx|full)' ptx
removes -Mnofprelaxed '(div|rcp)\.(approx|full)' ptx -gpu=fastmath
removes -Kieee 'approx|fma\.rn' ptx -gpu=fastmath
cat >wide.c <<'END'
#include <math.h>
#include <stdio.h>
int main(int count, char **words) {
  long double x = count;
#pragma acc serial copy(x)
  x = atan2l(x, x) + 0x1p-60L;
  printf("%La\n", x);
}
END
adds -gpu=narrowmath '^0xc.90fdaa22168c01p-4$' run wide.c -ta=emulate -lm
cat >rows.c <<'END'
int main(int count, char **words) {
  double sums[2], values[2][300] = {0};
#pragma acc parallel loop gang copyin(values) copyout(sums)
  for (int i = 0; i <= count; i++) {
    double sum = 0;
#pragma acc loop vector reduction(+:sum)
    for (int j = 0; j < 299 + count; j++) sum += values[i][j];
    sums[i] = sum;
  }
}
END
adds -gpu=always-reshape 'grid=4 ' launches rows.c -ta=emulate
removes -gpu=nofma 'fma\.rn' ptx
adds -gpu=fma 'fma\.rn' ptx -gpu=nofma
adds -gpu=flushz '\.ftz' ptx
removes -gpu=noflushz '\.ftz' ptx -gpu=flushz
adds -gpu=maxregcount:40 '\.maxnreg 40' ptx

# A stand-in for the toolkit, whose libraries say when they are called.
mkdir -p toolkit/{include,lib64}
echo 'void cudart(void), cufft(void), nvToolsExt(void);' >toolkit/include/cuda_runtime.h
for name in cudart cufft nvToolsExt; do
  echo "int puts(const char *); void $name(void) { puts(\"in $name\"); }" | gcc -shared -fPIC -x c - -o toolkit/lib64/lib$name.so
done
printf '#include <cuda_runtime.h>\nint main(void) { CALL(); }\n' >library.c
export CUDA_HOME=$PWD/toolkit
adds -Mcuda '^in cudart' run library.c -DCALL=cudart
adds -acc '^in cudart' run library.c -DCALL=cudart -lcudart
adds -cudalib=cufft,cutensor '^in cufft' run library.c -DCALL=cufft -Mcuda
adds -cudalib=nvtx3 '^in nvToolsExt' run library.c -DCALL=nvToolsExt -Mcuda

cat >element.c <<'END'
void fetch(int n, float *a) {
#pragma acc update self(a[n])
}
END
adds -gpu=implicitsections 'self\(a\[0:n\]\)' report -acc element.c
removes -gpu=noimplicitsections 'self\(a\[0:n\]\)' report -gpu=implicitsections element.c

cat >deep.f90 <<'END'
type t; real, allocatable :: u(:); end type; type(t) s
!$acc enter data copyin(s)
end
END
adds -gpu=deepcopy 's%u' report -acc deep.f90
