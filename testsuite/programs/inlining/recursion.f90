! A recursive function stays a call, and still reaches its module's data.
!@ targets: nvidia emulate multicore host
module series
  implicit none
  integer :: scale = 3
  !$acc declare copyin(scale)
contains
  recursive integer function fibonacci(n) result(value)
    !$acc routine seq
    integer :: n
    value = n * scale
    if (n > 1) value = fibonacci(n - 1) + fibonacci(n - 2)
  end function
end module

program recursion
  use series
  implicit none
  integer :: totals(37), j

  !$acc parallel loop
  do j = 1, size(totals)
    totals(j) = fibonacci(mod(j, 9))
  end do
  if (any(totals /= [(fibonacci(mod(j, 9)), j = 1, size(totals))])) error stop 'recursion'
end program
