# A library's module, built without us: its constants and types in regions, and its routines around them.
#@ needs: nf-config

cat > field.f90 <<'SOURCE'
program field
  use netcdf
  implicit none
  integer, parameter :: real8 = kind(nf90_fill_double)
  real(real8) :: height(13, 7), back(13, 7)
  integer :: file, x, y, variable, i, j, missing

  !$acc data create(height)
  !$acc parallel loop collapse(2)
  do j = 1, 7
    do i = 1, 13
      height(i, j) = merge(nf90_fill_double, real(i * j + nf90_double, real8), i == j)
    end do
  end do
  !$acc update self(height)
  call check(nf90_create('field.nc', nf90_clobber, file))
  call check(nf90_def_dim(file, 'x', 13, x))
  call check(nf90_def_dim(file, 'y', 7, y))
  call check(nf90_def_var(file, 'height', nf90_double, [x, y], variable))
  call check(nf90_enddef(file))
  call check(nf90_put_var(file, variable, height))
  call check(nf90_get_var(file, variable, back))
  call check(nf90_close(file))
  !$acc kernels
  missing = count(back == nf90_fill_double .and. back == height)
  !$acc end kernels
  !$acc end data
  if (missing /= 7 .or. back(13, 2) /= 26 + nf90_double) error stop 'wrong values'
contains
  subroutine check(status)
    integer, intent(in) :: status
    if (status /= nf90_noerr) error stop trim(nf90_strerror(status))
  end subroutine
end program
SOURCE

read -ra includes <<< "$(nf-config --fflags)"
succeeds accf90 -ta=emulate,multicore "${includes[@]}" field.f90 -o field -lnetcdff
for target in emulate multicore; do
  ACC_DEVICE_TYPE=$target succeeds ./field
done

sed 's/missing = count.*/missing = nf90_close(file)/' field.f90 > misplaced.f90
fails accf90 -ta=emulate "${includes[@]}" misplaced.f90 -lnetcdff
said "misplaced.f90:25.*nf90_close"
