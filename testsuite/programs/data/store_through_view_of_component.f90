! What a region stores through a pointer component that it has pointed at another component comes back to the host.
program store_through_view_of_component
  implicit none
  type cell
    real, allocatable :: values(:)
  end type
  type view
    real, pointer :: window(:)
  end type
  type(cell), target :: cells(4)
  type(view) :: own
  integer :: i
  do i = 1, 4
    allocate(cells(i)%values(3), source=0.0)
  end do
  !$acc parallel loop private(own)
  do i = 1, 4
    own%window => cells(i)%values
    own%window(1) = i
  end do
  !$acc parallel loop
  do i = 1, 4
    block
      type(view) :: local
      local%window => cells(i)%values
      local%window(2) = 2 * i
    end block
  end do
  do i = 1, 4
    if (any(cells(i)%values /= [i, 2 * i, 0])) error stop 1
  end do
end program
