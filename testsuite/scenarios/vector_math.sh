# On the host's cores, glibc's vector functions serve only where gfortran would call them too.
cat > waves.f90 <<'END'
program waves
  real(8) :: x(1003), y(1003)
  real :: z(1003)
  x = [(0.01d0 * i, i = 1, 1003)]
  !$acc parallel loop
  do i = 1, 1003
    y(i) = exp(x(i)) + log(x(i)) + x(i)**x(i)
    z(i) = 3 + sin(real(x(i))) + cos(real(2 * x(i)))
  end do
  if (any(abs(y - exp(x) - log(x) - x**x) > 1d-13 * (1 + abs(y)))) error stop 'y'
  if (any(abs(z - 3 - sin(x) - cos(2 * x)) > 1d-5)) error stop 'z'
end program
END
succeeds accf90 -O3 -ta=multicore waves.f90 -o waves
succeeds ./waves
# gfortran's own calls are taken out.
for flags in -O3 -O2 '-O3 -Kieee'; do
  # shellcheck disable=SC2086
  succeeds accf90 $flags -fno-tree-vectorize -ta=multicore waves.f90 -o waves
  succeeds nm waves
  if [[ $flags == -O3 ]]; then said '_ZGV.*_exp'; else never_said _ZGV; fi
done
