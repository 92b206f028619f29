! What a clause names need not exist while its directive's `if` is false, or if it is an absent dummy.
program false_condition
  implicit none
  type vector
    integer :: length
    real, pointer :: values(:)
  end type
  type(vector), pointer :: v => null()
  real, pointer :: increment
  real :: total

  call fill(v)
  allocate(v, increment)
  allocate(v%values(5))
  v%length = 5
  increment = 3
  call fill(v, increment)
  if (any(v%values /= 3)) error stop 'a true condition'
  !$acc enter data copyin(v%values) if(allocated(v%values))
  !$acc kernels present(v%values)
  total = sum(v%values)
  !$acc end kernels
  if (total /= 15) error stop 'allocated, of a pointer'
contains
  subroutine fill(v, value)
    type(vector), pointer :: v
    real, pointer, optional :: value
    integer :: i
    !$acc data copy(v%values(1:v%length)) if(associated(v))
    !$acc parallel loop copyin(value) if(associated(v))
    do i = 1, 5
      if (present(value)) v%values(i) = value
    end do
    !$acc update self(v%values(:v%length)) if(associated(v))
    !$acc end data
  end subroutine
end program
