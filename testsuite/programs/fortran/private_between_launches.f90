! A loop that the host runs has a private copy of an array with strides, which several kernels use.
module sums
  implicit none
contains
  integer function total(n, work, grid)
    integer, intent(in) :: n
    integer :: work(:), grid(0:, :), i, j
    total = 0
    !$acc kernels
    !$acc loop seq private(work, grid)
    do i = 1, 3
      do j = 1, n
        work(j) = i
        grid(j - 1, 2) = j
      end do
      do j = 1, n
        total = total + work(n + 1 - j) * grid(n - j, 2)
      end do
    end do
    !$acc end kernels
  end function

  integer function last_kept(n, work)
    integer, intent(in) :: n
    integer :: work(:), i, j
    last_kept = 0
    !$acc kernels
    do i = 1, 3
      do j = 1, n
        work(j) = i
        last_kept = last_kept + work(j)
      end do
      do j = 1, n - 1
        last_kept = last_kept + 1
      end do
    end do
    !$acc end kernels
  end function
end module

program private_between_launches
  use sums
  implicit none
  integer :: work(42) = 0, grid(21, 4) = 0
  if (total(21, work(:21), grid) /= 6 * 231) error stop 'contiguous'
  if (total(21, work(42:1:-2), grid(:, ::2)) /= 6 * 231) error stop 'with strides'
  if (last_kept(21, work(::2)) /= 6 * 21 + 60) error stop 'an inferred copy'
  if (any(work(::2) /= 3) .or. any(work(2::2) /= 0)) error stop 'its last value'
end program
