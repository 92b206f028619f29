! `use_device` of a section gives that section's copy, when another section of the array has a copy of its own.
program use_device_of_one_section
  implicit none
  real :: halos(100, 6)
  halos = 0
  !$acc enter data copyin(halos(:, 2))
  !$acc enter data copyin(halos(:, 5))
  !$acc host_data use_device(halos(:, 2))
  call fill(halos(:, 2), 2.0)
  !$acc end host_data
  !$acc host_data use_device(halos(:, 5))
  call fill(halos(:, 5), 5.0)
  !$acc end host_data
  !$acc exit data copyout(halos(:, 2), halos(:, 5))
  if (any(halos(:, 2) /= 2) .or. any(halos(:, 5) /= 5)) error stop 1
contains
  subroutine fill(x, value)
    real :: x(100), value
    integer :: i
    !$acc parallel loop deviceptr(x)
    do i = 1, 100
      x(i) = value
    end do
  end subroutine
end program
