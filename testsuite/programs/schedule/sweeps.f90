! Recurrences along the contiguous dimension go through shared memory, and give the serial answer.
program sweeps
  use openacc
  implicit none
  if (acc_get_device_type() == acc_device_nvidia) call run(203, 197, 31)
  call run(37, 71, 3)
  call run(16, 16, 1)
  call run(1, 3, 2)
contains
  subroutine run(nx, ny, nz)
    integer, intent(in) :: nx, ny, nz
    real(8), allocatable :: x(:, :, :), want(:, :, :), a(:, :, :)
    integer, allocatable :: marks(:, :, :), wanted_marks(:, :, :)
    real(8) :: upper(nx), total
    integer :: i, j, k
    a = reshape([(mod(7 * i + i / 5, 5) - 2, i = 1, nx * ny * nz)], [nx, ny, nz])
    x = a + 1
    marks = int(a)
    want = x
    wanted_marks = marks

    !$acc parallel loop collapse(2) private(upper, total)
    do k = 1, nz
      do j = 1, ny
        upper(1) = j
        x(1, j, k) = x(1, j, k) + k
        do i = 2, nx
          upper(i) = a(i, j, k) - a(i - 1, j, k) - upper(i - 1)
          x(i, j, k) = x(i, j, k) + upper(i) - x(i - 1, j, k)
        end do
        total = x(nx, j, k)
        do i = nx - 1, 1, -1 !~ info: Cached references to size ... block of 'x'
          !~| info: Cached references to size ... block of 'marks'
          total = upper(i) + x(i, j, k) - total
          if (marks(i, j, k) > 0) marks(i, j, k) = i + j
          x(i, j, k) = total
        end do
        x(nx, j, k) = x(1, j, k) + total
      end do
    end do

    do k = 1, nz
      do j = 1, ny
        upper(1) = j
        want(1, j, k) = want(1, j, k) + k
        do i = 2, nx
          upper(i) = a(i, j, k) - a(i - 1, j, k) - upper(i - 1)
          want(i, j, k) = want(i, j, k) + upper(i) - want(i - 1, j, k)
        end do
        total = want(nx, j, k)
        do i = nx - 1, 1, -1
          total = upper(i) + want(i, j, k) - total
          if (wanted_marks(i, j, k) > 0) wanted_marks(i, j, k) = i + j
          want(i, j, k) = total
        end do
        want(nx, j, k) = want(1, j, k) + total
      end do
    end do
    if (any(x /= want) .or. any(marks /= wanted_marks)) error stop 'there and back'

    ! Each trip reads what the one before the last stored, so `x` cannot be copied.
    !$acc kernels
    do j = 1, ny
      do i = 3, nx !~ no-info: block of 'x'
        !~| info: Cached references to size ... block of 'a'
        x(i, j, 1) = a(i, j, 1) - x(i - 2, j, 1)
      end do
    end do
    !$acc end kernels
    do i = 3, nx
      want(i, :, 1) = a(i, :, 1) - want(i - 2, :, 1)
    end do
    if (any(x /= want)) error stop 'two trips back'
  end subroutine
end program
