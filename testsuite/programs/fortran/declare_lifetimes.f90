! `data`, and `declare` in procedures and blocks, end on every way out. `declare` follows each kind of allocation.
module shared_data
  implicit none
  real, allocatable :: mirrored(:), assigned(:)
  !$acc mirror(mirrored)
  !$acc declare create(assigned)
end module

program declare_lifetimes
  use openacc
  use shared_data
  implicit none
  integer, parameter :: n = 29
  real :: a(n)
  integer :: way, i

  do way = 1, 4
    a = 1
    call leave(a, way)
    if (any(a /= 1 + way)) error stop 'not copied back'
    call leave_data(a, way)
    if (any(a /= 1 + way + merge(3, 1, way == 4))) error stop 'not copied back at a jump'
    if (has_own_memory() .and. acc_is_present(a)) error stop 'still present'
  end do

  call with_scratch(a, 3)
  call with_scratch(a, n)
  if (any(a /= [(2 * i, i = 1, n)])) error stop 'local allocatable'

  block
    real :: inner(n)
    !$acc declare create(inner)
    !$acc kernels present(inner)
    inner = 7
    a = inner
    !$acc end kernels
  end block
  if (any(a /= 7)) error stop 'block'

  do 10 i = 1, 2
    if (i == 2) deallocate(mirrored)
10 if (.not. allocated(mirrored)) allocate(mirrored(n * i))
  assigned = [(i, i = 1, n)]
  assigned = assigned + 1
  !$acc update device(assigned)
  call fill(mirrored, size(mirrored))
  !$acc update host(mirrored)
  if (any(mirrored /= n + 1)) error stop 'mirror'
contains
  logical function has_own_memory()
    has_own_memory = acc_get_property(0, acc_get_device_type(), acc_property_shared_memory_support) == 0
  end function

  subroutine leave(x, way)
    real :: x(n)
    integer :: way, k
    !$acc declare copy(x)
    !$acc kernels
    x = x + way
    !$acc end kernels
    if (way == 1) return
    if (way == 2) go to 99
    do 20 k = 1, 3
20  if (way == 3 .and. k == 2) return
99 end subroutine

  subroutine leave_data(x, way)
    real :: x(n)
    integer :: way, k
    do k = 1, 3
      !$acc data copy(x)
      block
        real :: step(n)
        !$acc declare create(step)
        !$acc kernels
        step = 1
        x = x + step
        !$acc end kernels
        if (way == 1) return
        if (way == 2) go to 99
        if (way == 3) exit
        if (k == 1) go to 30
      end block
      cycle
30    continue
      !$acc end data
    end do
99 end subroutine

  subroutine with_scratch(x, count)
    real :: x(n)
    integer :: count, k
    real, allocatable :: scratch(:)
    !$acc declare create(scratch)
    allocate(scratch(count))
    !$acc parallel loop present(scratch)
    do k = 1, count
      scratch(k) = 2 * k
    end do
    !$acc update self(scratch)
    x(:count) = scratch
  end subroutine

  subroutine fill(x, count)
    integer :: count, k
    real :: x(count)
    !$acc reflected(x)
    !$acc region
    do k = 1, count
      x(k) = assigned(n)
    end do
    !$acc end region
  end subroutine
end program
