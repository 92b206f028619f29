# Old code that PGI's compilers take unasked, and gcc's do not.

cat >old.f <<'EOF'
      PROGRAM OLD
      STRUCTURE /PAIR/
        INTEGER A, B
      END STRUCTURE
      RECORD /PAIR/ P
      POINTER (ADDRESS, VIEW)
      INTEGER VIEW, MASK$
      EXTERNAL IARGC, GETARG, ETIME, FLUSH, SYSTEM
      INTEGER SYSTEM
      REAL TIMES(2)
      CHARACTER*8 WORD
D     STOP 1
      MASK$ = Z'FF'
      LEAST = -2147483648
      P.A = MASK$ .AND. 15
      ADDRESS = LOC(P.A)
      IF (VIEW .NE. 15 .OR. LEAST .GE. 0) STOP 2
      CALL FIRST(TIMES)
      CALL FIRST(LEAST)
      CALL GETARG(1, WORD)
      IF (IARGC() .NE. 1 .OR. WORD .NE. 'word') STOP 3
      IF (ETIME(TIMES) .NE. TIMES(1) + TIMES(2)) STOP 4
      IF (SYSTEM('true') .NE. 0) STOP 5
      WRITE (*, '(I)') VIEW
      CALL FLUSH(6)
      END

      SUBROUTINE FIRST(X)
      END
EOF
accf90 -acc old.f
./a.out word

printf 'print *, %s1; end\n' "$(printf '1 + %.0s' {1..100})" >long.f90
accf90 long.f90
[[ $(./a.out) -eq 101 ]]

cat >indented.F90 <<'EOF'
  # ifdef _OPENACC
  print '(a, i2)', __FILE__, __LINE__
  #else
  stop 1
  #endif
end
EOF
accf90 -acc indented.F90
[[ $(./a.out) == 'indented.F90 2' ]]

cat >old.c <<'EOF'
int shared;
twice(n) { return 2 * n; }
main() {
  int bool = 1, *pointer = (long *)0;
  return later(bool) != 2 || pointer;
}
later(n) int n; { return twice(n) + shared; }
EOF
echo 'int shared;' >other.c
accc -acc -w old.c other.c
./a.out

echo 'int first(restrict int a[2][2]) { return a[0][0]; } int main(void) { return first((int[2][2]){0}); }' >restrict.c
accc restrict.c
./a.out

# OpenMP leaves the main program's arrays off the stack, and each thread still has a procedure's to itself.
cat >large.f90 <<'EOF'
program large
  implicit none
  real :: values(10000000)
  integer, save :: i
  !$omp parallel do num_threads(4)
  do i = 1, 40
    call total(i, values(250000 * i))
  end do
  !$acc kernels
  values(:9) = 1
  !$acc end kernels
  if (any(values(250000::250000) /= [(99999 * i, i = 1, 40)])) error stop
end
subroutine total(i, result)
  integer, volatile :: work(99999)
  work = i
  result = sum(work)
end
EOF
for directives in -noacc -ta=host; do
  accf90 -mp $directives large.f90
  (ulimit -s 8192 && ./a.out)
done
