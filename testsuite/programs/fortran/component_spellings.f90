! Two spellings of one component are one array, also where their subscripts are lent to a procedure.
program component_spellings
  type part
    integer, allocatable :: at(:)
  end type
  type(part) :: parts(0:1)
  integer :: i, j, k, seen
  allocate(parts(0)%at(0:99), parts(1)%at(0:99))
  parts(0)%at = 1
  j = command_argument_count()
  k = 0
  !$acc kernels
  seen = twice(j) + twice(k) + twice(int(1.5))
  !$acc loop seq
  do i = 0, 99
    parts(int(j))%at(i) = parts(int(k))%at(0) + 1
  end do
  !$acc end kernels
  if (seen /= 2 .or. parts(0)%at(0) /= 2 .or. any(parts(0)%at(1:) /= 3)) error stop 'parts'
contains
  integer function twice(value)
    integer :: value
    twice = 2 * value
  end function
end program
