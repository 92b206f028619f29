! Pointer and allocatable scalars are not firstprivate, so a region that only reads one gets its value on the device.
module held
  implicit none
  integer, pointer :: in_module
  real, allocatable :: scale
end module

program indirect_scalars
  use held
  implicit none
  integer, target :: length
  integer, pointer :: local
  integer, allocatable :: absent_on_device
  integer :: i, out(9)
  length = 2
  scale = 1
  absent_on_device = 100
  local => length
  in_module => length
  out = 0
  !$acc enter data copyin(length, scale)
  !$acc kernels
  length = 7
  scale = 3
  !$acc end kernels
  !$acc parallel loop
  do i = 1, local
    out(i) = in_module * int(scale) + absent_on_device
  end do
  !$acc serial
  out(9) = local
  !$acc end serial
  !$acc exit data delete(length, scale)
  if (any(out /= [(121, i = 1, 7), 0, 7])) error stop 'stale'
end program
