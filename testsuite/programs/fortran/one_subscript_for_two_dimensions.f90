! One subscript may run through several dimensions, as in old programs, and all that it reaches is copied.
program flat
  implicit none
  real :: a(30, 20, 4), b(30, 20, 4)
  integer :: i
  a = reshape([(real(i), i = 1, size(a))], shape(a))
  b = -1
  call double_planes(a, b, 30, 20, 3)
  if (any(b(:, :, 1:3) /= 2 * a(:, :, 1:3)) .or. any(b(:, :, 4) /= -1)) error stop 1
  call add_one(b, 30, 20, 4, 1999)
  if (sum(b(:, :, 4)) /= -401 .or. b(30, 20, 3) /= 3601) error stop 2
contains
  subroutine double_planes(x, y, n, m, planes)
    integer :: n, m, planes, i, k
    real :: x(n, m, planes), y(n, m, *)
    !$acc kernels
    do k = 1, planes
      do i = 1, n * m
        y(i, 1, k) = 2 * x(i, 1, k)
      end do
    end do
    !$acc end kernels
  end subroutine

  subroutine add_one(x, n, m, planes, count)
    integer :: n, m, planes, count, i
    real :: x(n, m, planes)
    !$acc parallel loop
    do i = 1, count
      x(i, 1, 1) = x(i, 1, 1) + 1
    end do
  end subroutine
end program
