! An array reaches its region by its address, by its own descriptor or by a new one. Each way keeps its bounds and strides,
! makes no copy, and has gfortran read the elements again afterwards.
module ways
  implicit none
  type pair
    real(8) :: x, y
  end type
contains
  pure function ramp(n) result(r)
    integer, intent(in) :: n
    real :: r(n)
    integer :: i
    !$acc parallel loop
    do i = 1, n
      r(i) = i
    end do
  end function

  subroutine strided_result
    real :: table(2, 4)
    table = 0
    table(1, :) = ramp(4)
    if (any(table(1, :) /= [1, 2, 3, 4]) .or. any(table(2, :) /= 0)) error stop 'result'
  end subroutine

  subroutine explicit(low, n, grid, size, rest, absent)
    integer :: low, n, grid(low:n, -1:n), size(n), rest(n, *), seen(4)
    integer, optional :: absent(low:n)
    n = 1
    !$acc serial copy(rest(:, 1:2))
    seen = [lbound(grid), ubound(grid)]
    grid(3, 3) = 7
    size(3) = 8
    rest(3, 2) = 9
    if (present(absent)) absent(3) = 1
    !$acc end serial
    if (any(seen /= [-2, -1, 3, 3])) error stop 'the bounds on entry'
  end subroutine

  subroutine held(view, empty, none, absent)
    real(8), pointer :: view(:)
    real(8), allocatable :: empty(:), none(:)
    real(8), allocatable, optional :: absent(:)
    integer :: seen(4)
    !$acc serial
    seen = [lbound(view), lbound(empty), size(empty), merge(1, 0, allocated(none) .or. present(absent))]
    view(6) = view(7)
    !$acc end serial
    if (any(seen /= [5, 1, 0, 0])) error stop 'held'
  end subroutine

  subroutine read_again
    integer, allocatable :: heap(:)
    integer :: stack(3)
    allocate(heap(3))
    heap = 1
    stack = 1
    !$acc data copy(heap, stack)
    !$acc kernels
    heap(2) = 5
    stack(2) = 6
    !$acc end kernels
    !$acc end data
    if (heap(2) + stack(2) /= 11) error stop 'stale'
  end subroutine

  subroutine replaced
    integer, allocatable :: heap(:)
    integer :: stack(3), out
    heap = [1, 2, 3]
    stack = heap
    !$acc data copyin(heap, stack)
    !$acc host_data use_device(heap, stack)
    !$acc serial deviceptr(heap, stack) copyout(out)
    out = heap(2) + stack(3)
    !$acc end serial
    !$acc end host_data
    !$acc end data
    if (out /= 5) error stop 'host_data'
  end subroutine
end module

program ways_of_passing
  use ways
  implicit none
  integer :: n = 3, grid(6, 5) = 0, list(3) = 0, rest(3, 2) = 0
  type(pair), target :: pairs(3) = [pair(1, 2), pair(3, 4), pair(5, 6)]
  real(8), pointer :: view(:)
  real(8), allocatable :: empty(:), none(:)
  call strided_result
  call explicit(-2, n, grid, list, rest)
  if (any([grid(6, 5), list(3), rest(3, 2)] /= [7, 8, 9])) error stop 'explicit'
  view(5:) => pairs%y
  allocate(empty(4:2))
  call held(view, empty, none)
  if (any(pairs%x /= [1, 3, 5]) .or. any(pairs%y /= [2, 6, 6])) error stop 'a pointer to components'
  call read_again
  call replaced
end program
