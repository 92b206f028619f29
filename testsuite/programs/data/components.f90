! Components are mapped without their parent, pointers are attached by routines, and `host_data` is asked about them.
!@ targets: nvidia emulate opencl
!@ unchecked: it reads stale values on purpose, to see what was copied
program components
  use openacc
  use iso_c_binding, only: c_associated, c_loc
  implicit none
  type cell
    real, allocatable :: a(:)
    real, pointer :: p(:) => null()
    real :: f(5)
    integer :: k, last
  end type
  type(cell) :: x, cells(3)
  real, target :: t(7, 3)
  real, pointer :: column(:), same(:)
  type(c_devptr) :: address
  integer :: i

  allocate (x%a(5))
  x%f = 2; x%k = 3
  !$acc enter data copyin(x%k, x%f) create(x%a)
  x%f = -1
  !$acc parallel loop
  do i = 1, 5
    x%a(i) = x%f(i) * i + x%k
  end do
  !$acc host_data use_device(x%a)
  if (.not. allocated(x%a)) error stop 'allocated'
  !$acc end host_data
  !$acc exit data copyout(x%a) delete(x%f, x%k)
  if (any(x%a /= [5, 7, 9, 11, 13])) error stop 'components'

  !$acc data copyin(x%f, x%k, x%last)
  !$acc serial
  x%k = 8; x%last = 9
  !$acc end serial
  if (on_device(x%k) /= 8 .or. on_device(x%last) /= 9) error stop 'scalars'
  !$acc end data

  t = 0
  do i = 1, 3
    cells(i)%p => t(:, 4 - i)
  end do
  !$acc data copyin(cells) copy(t)
  do i = 1, 3
    if (i /= 2) call acc_attach(cells(i)%p)
  end do
  call acc_attach_async(cells(2)%p, 1)
  !$acc parallel loop wait(1)
  do i = 1, 3
    cells(i)%p(5) = i
  end do
  call acc_detach(cells(1)%p)
  call acc_detach_finalize(ptr_addr=cells(2)%p)

  column => t(:, 2); same => column
  address = acc_deviceptr(column)
  !$acc host_data use_device(column)
  if (.not. associated(column) .or. associated(column, same)) error stop 'associated'
  if (.not. c_associated(address, c_loc(column))) error stop 'address'
  !$acc end host_data
  call ask(.true., t)
  call ask(.false.)
  !$acc end data
  if (any(t(5, :) /= [3, 2, 1])) error stop 'attach'

  !$acc data copyin(cells, t)
  do i = 1, 3
    call build(cells(i)%a, cells(i)%p, i)
  end do
  call link()
  !$acc parallel loop copyout(x%f)
  do i = 1, 3
    x%f(i) = sum(cells(i)%a) + cells(i)%p(5)
  end do
  !$acc end data
  if (any(x%f(:3) /= [2, 6, 12])) error stop 'dummies'
contains
  integer function on_device(n) result(value)
    integer :: n
    !$acc serial present(n) copyout(value)
    value = n
    !$acc end serial
  end function

  subroutine build(a, p, n)
    real, allocatable :: a(:)
    real, pointer :: p(:)
    integer :: n
    allocate (a(2:n + 1), source=real(n))
    !$acc enter data copyin(a) attach(p)
  end subroutine

  subroutine link(others, one)
    type(cell), pointer, optional :: others(:, :)
    integer, allocatable, optional :: one
    !$acc enter data copyin(others, one)
  end subroutine

  subroutine ask(given, a)
    logical :: given
    real, optional :: a(:, :)
    !$acc host_data use_device(a)
    if (present(a) .neqv. given) error stop 'present'
    !$acc end host_data
  end subroutine
end program
