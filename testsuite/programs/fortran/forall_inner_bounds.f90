! The bounds of an inner forall are computed for each index of the outer one, even through a call.
module columns
contains
  pure integer function depth(i)
    !$acc routine seq
    integer, intent(in) :: i
    depth = mod(i, 4) + 1
  end function
end module

program forall_inner_bounds
  use columns
  implicit none
  integer :: a(8, 8), i, j
  a = 0
  !$acc kernels
  forall (i = 1:8)
    forall (j = 1:depth(i)) a(i, j) = 1
  end forall
  !$acc end kernels
  if (any(sum(a, 2) /= [(depth(i), i = 1, 8)])) error stop 1
  a = 0
  !$acc kernels
  forall (i = 1:8, i > 2)
    forall (j = 1:depth(i)) a(i, j) = 1
  end forall
  !$acc end kernels
  if (any(sum(a, 2) /= [0, 0, (depth(i), i = 3, 8)])) error stop 2
end program
