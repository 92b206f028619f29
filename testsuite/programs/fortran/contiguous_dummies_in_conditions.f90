! A function in the condition of `do while` or `else if` finds the device's copy of a `contiguous` argument.
module norms
contains
  real function largest(x)
    real, contiguous, intent(in) :: x(:)
    real :: found
    found = 0
    !$acc parallel loop reduction(max: found) present(x)
    do i = 1, size(x)
      found = max(found, x(i))
    end do
    largest = found
  end function

  subroutine halve(x)
    real :: x(:)
    !$acc kernels present(x)
    x = x / 2
    !$acc end kernels
  end subroutine

  subroutine relax(r, steps, grade)
    real :: r(:)
    integer :: steps, grade(4)
    steps = 0
    outer: do while (largest(r) > 16)
      call halve(r)
      steps = steps + 1
      if (steps > 0) cycle outer
      error stop 1
    end do outer
    do 10, while (largest(r) > 8)
      call halve(r)
10  steps = steps + 1
    do k = 1, 4
      choice: if (k == 1) then
        grade(k) = 1
      else if (largest(r) > 3) then choice
        grade(k) = 2
        if (k == 2) go to 20
        error stop 2
      elseif (k == 3) then choice
        grade(k) = 3
      else if (largest(r) > 1) then
        error stop 3
      else choice
        grade(k) = 4
20    end if choice
      call halve(r)
    end do
  end subroutine
end module

program conditions
  use norms
  real :: r(100)
  integer :: steps, grade(4)
  r = 128
  !$acc data copyin(r)
  call relax(r, steps, grade)
  !$acc end data
  if (steps /= 4 .or. any(grade /= [1, 2, 3, 4])) error stop 4
end program
