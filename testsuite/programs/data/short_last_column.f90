! The last column of an assumed-size array that no clause names may be shorter than the others.
program short_last_column
  implicit none
  integer, parameter :: n = 1000000
  real(8), allocatable :: values(:)
  allocate (values(n + 1))
  call fill(values, n)
  if (any(values(:n) /= 1) .or. values(n + 1) /= 2) error stop 1
contains
  subroutine fill(a, rows)
    integer :: rows, i
    real(8) :: a(rows, *)
    !$acc kernels
    do i = 1, rows
      a(i, 1) = 1
    end do
    a(1, 2) = 2
    !$acc end kernels
  end subroutine
end program
