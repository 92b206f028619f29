! A swap by move_alloc joins regions, unless it may free an array.
!@ targets: nvidia emulate opencl
!@ unchecked: it looks at what is joined
module steps
  implicit none
  integer, parameter :: n = 300
contains
  subroutine shift(to, from)
    real(8) :: to(n), from(n)
    integer :: i
    !$acc parallel loop
    do i = 1, n
      to(i) = from(modulo(i - 2, n) + 1) + 1
    end do
  end subroutine

  subroutine swap(a, b)
    real(8), allocatable :: a(:), b(:), spare(:)
    call move_alloc(a, spare); call move_alloc(to=a, from=b); call move_alloc(spare, b)
  end subroutine
end module

program moved_allocations
  use steps
  implicit none
  real(8), allocatable :: u(:), v(:), t(:), used(:)
  integer :: step, i
  u = [(i, i = 1, n)]
  v = u
  do step = 1, 10  !~ info: Regions joined
    call shift(v, u)
    call move_alloc(u, t)  !~ no-info: return to the host
    call move_alloc(v, u)
    call move_alloc(t, v)
    call shift(v, u)
    call swap(u, v)  !~ no-info: return to the host
  end do
  if (any(u /= [(modulo(i - 21, n) + 21, i = 1, n)])) error stop 'swaps'

  used = u
  do step = 1, 2
    if (step == 1) call shift(used, u)
    call shift(v, u)
    call move_alloc(u, used)  !~ info: return to the host
    call move_alloc(v, u)
    call move_alloc(used, v)
  end do
  if (any(u /= [(modulo(i - 23, n) + 23, i = 1, n)])) error stop 'a spare that was allocated'
end program
