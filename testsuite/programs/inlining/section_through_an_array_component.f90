! A section such as q(:)%x(1) reaches every element of q when a routine takes it with an assumed shape.
!@ flags: -w
module particles
  implicit none
  type particle
    integer :: x(3), id
  end type
contains
  integer function at(v, k)
    !$acc routine seq
    integer, intent(in) :: v(:), k
    at = v(k)
  end function
end module

program main
  use particles
  implicit none
  integer, parameter :: n = 3000
  type(particle) :: q(n)
  integer :: r(n), i
  q = particle([1, 1, 1], 0)
  !$acc kernels
  do i = 2, n
    q(i)%x(2) = at(q(:)%x(2), i - 1) + 1
  end do
  !$acc end kernels
  if (any(q%x(2) /= [(i, i = 1, n)])) error stop 1
  !$acc parallel loop
  do i = 1, n
    r(i) = at(q(:)%x(2), n + 1 - i)
  end do
  if (any(r /= [(i, i = n, 1, -1)])) error stop 2
end program
