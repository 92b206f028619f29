! A region follows the components of each block as the host has them, after `move_alloc` has swapped attached ones.
!@ unchecked: `check` takes a pointer that the host has swapped for stale data
program swapped_components_of_blocks
  implicit none
  type fields
    real, allocatable :: u(:), v(:)
  end type
  integer, parameter :: n = 100
  type(fields) :: blocks(3)
  real, allocatable :: spare(:)
  integer :: i, k, step
  !$acc enter data copyin(blocks)
  do k = 1, 3
    allocate(blocks(k)%u(n), blocks(k)%v(n), source=0.0)
    !$acc enter data copyin(blocks(k)%u, blocks(k)%v)
  end do
  do step = 1, 3
    !$acc parallel loop collapse(2)
    do k = 1, 3
      do i = 1, n
        blocks(k)%v(i) = blocks(k)%u(i) + 1
      end do
    end do
    do k = 1, 3
      call move_alloc(blocks(k)%u, spare)
      call move_alloc(blocks(k)%v, blocks(k)%u)
      call move_alloc(spare, blocks(k)%v)
    end do
  end do
  do k = 1, 3
    !$acc exit data copyout(blocks(k)%u, blocks(k)%v)
    if (any(blocks(k)%u /= 3)) error stop 1
  end do
  !$acc exit data delete(blocks)
end program
