! The modifiers of data clauses, `no_create`, `link`, and the conditions on directives.
!@ targets: nvidia emulate opencl
!@ unchecked: it reads stale values on purpose, to see what was copied
module linked
  integer :: table(3)
  !$acc declare link(table)
contains
  integer function entry_of(k)
    !$acc routine seq
    integer, value :: k
    entry_of = table(k)
  end function
end module

program modifiers
  use linked
  use openacc
  implicit none
  integer :: a(5), b(5), c(5), absent(5), i
  logical :: never

  never = command_argument_count() > 99
  a = 1; b = 1; c = 1
  !$acc data copyin(a, b, c)
  a = 2; b = 2; c = 2
  !$acc parallel loop copy(alwaysin: a) copy(alwaysout: b) copy(always: c) no_create(absent)
  do i = 1, 5
    a(i) = 10 * a(i); b(i) = 10 * b(i); c(i) = 10 * c(i)
    if (never) absent(i) = 0
  end do
  if (any(a /= 2) .or. any(b /= 10) .or. any(c /= 20)) error stop 'always'
  !$acc update self(a) if(never)
  if (any(a /= 2)) error stop 'if'
  !$acc update self(a, absent) if_present async(3)
  !$acc wait(devnum: 0 : queues: 3) if(.not. never)
  if (any(a /= 20)) error stop 'alwaysin'
  !$acc end data

  !$acc kernels copyout(zero: a) create(zero: b) copyin(readonly, capture: c)
  a(2:4) = a(2:4) + b(2:4) + c(2:4)
  !$acc end kernels
  if (any(a /= [0, 20, 20, 20, 0])) error stop 'zero'

  if (acc_is_present(table)) error stop 'link maps nothing by itself'
  table = [4, 5, 6]
  !$acc data copyin(table)
  table = 0
  !$acc parallel loop copyout(a(1:3))
  do i = 1, 3
    a(i) = entry_of(i)
  end do
  !$acc end data
  if (any(a(1:3) /= [4, 5, 6])) error stop 'link'
end program
