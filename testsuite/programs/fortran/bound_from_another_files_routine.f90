! A loop's bound that calls a type-bound routine of another file reads the device's copy of the object.
!@ sources: support/counted_things.f90
program bound
  use counted_things
  implicit none
  class(things), allocatable :: list
  integer :: a(100), i
  allocate (list)
  list%n = 10
  a = 0
  !$acc data copy(list, a)
  !$acc serial
  list%n = 50
  !$acc end serial
  !$acc parallel loop
  do i = 1, list%length()
    a(i) = 1
  end do
  !$acc end data
  if (sum(a) /= 50) error stop
end program
