# A run-time error leads to the line that has to change.

cat >absent.f90 <<'END'
program absent
  real(8) :: u(400) = 1, w(400) = 3
  !$acc data copy(u)
  call step(u)
  call step(w)
  !$acc end data
end program
subroutine step(a)
  real(8) :: a(400)
  call twice(a)
end subroutine
subroutine twice(a)
  real(8) :: a(400)
  !$acc kernels present(a)
  a = 2 * a
  !$acc end kernels
end subroutine
END
accf90 -g -ta=emulate absent.f90
fails ./a.out
diff - <(sed -n 2,4p output.txt) <<'END'
 file:absent.f90 twice line:14
 called from step at absent.f90:10
 called from main at absent.f90:5
END
accf90 -O0 -ta=emulate absent.f90
fails ./a.out
said '^ called from step$'
said 'Build with -g'

cat >routines.c <<'END'
#include <openacc.h>
#include <stdlib.h>
int main(int count, char **words) {
  double *p = calloc(300, sizeof *p);
  acc_copyin(p, 200 * sizeof *p);
  if (count > 1) acc_update_self(p, 300 * sizeof *p);
  free(p);
}
END
accc -ta=emulate,check -c routines.c
accc routines.o
fails ./a.out update
said '^ file:routines.c main line:6 in a call of acc_update_self'
fails ./a.out
said '^routines.c:7: error: the host frees'
said 'routines.c:5: it was mapped here'
said 'help: call acc_delete'

cat >pointers.c <<'END'
#include <stdlib.h>
struct gas { int n; double *c; };
int main(int count, char **words) {
  struct gas g[3];
  for (int k = 0; k < 3; k++) g[k].c = calloc(200, sizeof(double));
  double *late = g[2].c;
#pragma acc enter data copyin(late[0:200]) if(count == 2)
#pragma acc enter data copyin(g)
#pragma acc enter data copyin(g[0].c[0:200], g[1].c[0:200])
#pragma acc serial present(g)
  for (int k = 0; k < 3; k++) g[k].c[count == 3 ? 200 : 7] = k;
}
END
accc -ta=emulate,check pointers.c
fails ./a.out
said 'through g\[2\].c, which is still a host pointer: its target was never mapped'
said "Add 'enter data copyin\(g\[2\].c\[0:n\]\)' after pointers.c:8"
fails ./a.out mapped
said 'its target was mapped at pointers.c:7, but not attached'
said "Add 'enter data attach\(g\[2\].c\)'"
fails ./a.out past the-end
said 'writes g\[0\].c\[200\], which is outside'

cat >callers.c <<'END'
#include <openacc.h>
void fill(double *a, int n) {
#pragma acc parallel loop present(a[0:n])
  for (int i = 0; i < n; i++) a[i] = 1;
}
int main(int count, char **words) {
  double a[20];
  if (count > 1) acc_update_self(a, 32);
  fill(a, 20);
}
END
accc -g -ta=emulate callers.c
fails ./a.out
diff - <(sed -n 2,3p output.txt) <<'END'
 file:callers.c fill line:3
 called from main at callers.c:9
END
fails ./a.out update
said '^ Needed: 32 bytes'
said 'with acc_copyin, acc_create or a data directive'

cat >component.f90 <<'END'
program component
  type field
    real, pointer :: values(:)
  end type
  type(field) :: f(2)
  allocate (f(1)%values(100), f(2)%values(100), source=1.0)
  !$acc enter data copyin(f)
  !$acc parallel loop
  do i = 1, 100
    f(1 + mod(i, 2))%values(i) = 2
  end do
  if (sum(f(1)%values + f(2)%values) /= 300) error stop
end program
END
accf90 -ta=emulate,check component.f90
./a.out >output.txt 2>&1
said '^component.f90:8: warning: f%values points to host memory that is not attached'
