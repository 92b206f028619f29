! The reference BLAS's loop orders are tiled, and give what `matmul` does.
program products
  use openacc
  implicit none
  if (acc_get_device_type() == acc_device_nvidia) call run(1031, 907, 37)
  call run(141, 133, 21)
  call run(3, 5, 0)
contains
  subroutine run(m, n, depth)
    integer, intent(in) :: m, n, depth
    real, allocatable :: a(:, :), b(:, :), c(:, :), want(:, :)
    real :: factor
    integer :: i, j, k
    a = reshape([(mod(3 * i, 11) - 5, i = 1, m * depth)], [m, depth])
    b = reshape([(mod(5 * i, 13) - 6, i = 1, depth * n)], [depth, n])
    c = reshape([(mod(i, 7), i = 1, m * n)], [m, n])

    want = 3 * c + 2 * matmul(a, b)
    !$acc parallel loop gang
    do j = 1, n
      !$acc loop vector
      do i = 1, m
        c(i, j) = 3 * c(i, j)
      end do
      do k = 1, depth !~ info: Cached references to size ... block of 'a'
        factor = 2 * b(k, j)
        !$acc loop vector
        do i = 1, m
          c(i, j) = c(i, j) + factor * a(i, k)
        end do
      end do
    end do
    if (any(c /= want)) error stop 'scaled, with a factor between the loops'

    want = matmul(a, b)
    forall (i = 1:m, j = 1:n, i > j) want(i, j) = c(i, j)
    j = min(m, n)
    want(:, j + 1:) = c(:, j + 1:)
    !$acc kernels
    do j = 1, min(m, n)
      c(1:j, j) = 0
      do k = 1, depth
        do i = 1, j
          c(i, j) = c(i, j) + a(i, k) * b(k, j)
        end do
      end do
    end do
    !$acc end kernels
    if (any(c /= want)) error stop 'upper triangle'
  end subroutine
end program
