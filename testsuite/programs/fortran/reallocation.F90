! Assignment cannot reallocate the host's allocatables, so it stops where it would have to. The test costs no launch.
!@ variant: fitting
!@ variant: unallocated -DCASE=1
!@ variant: longer -DCASE=2
!@ variant: in_a_kernel -DCASE=3
!@ variant: string -DCASE=4
!@ [fitting] env: ACC_NOTIFY=1
!@ [fitting] stderr-not: launch kernel ... grid=1 block=1
!@ [unallocated longer in_a_kernel string] exit: failure
!@ [unallocated longer] stderr: the assignment would reallocate 'a'
!@ [string] stderr: the assignment would reallocate 'word'
!@ [in_a_kernel] stderr: the assignment would reallocate 'rows(i)%v'
program reallocation
  implicit none
  type row
    real, allocatable :: v(:)
  end type
  type(row) :: rows(3)
  real, allocatable :: a(:), b(:), unused(:)
  character(:), allocatable :: word
  integer :: i

  allocate(b(1001), source=1.)
#if CASE == 2
  allocate(a(7))
#elif CASE != 1
  allocate(a(0:1000))
#endif
  !$acc kernels
  do i = 1, 3
    a = b + 1
    b = 2 * a
    if (i > 3) unused = b
  end do
  !$acc end kernels
  if (any(b /= 22)) error stop 'equal shapes'

#if CASE == 3
  !$acc enter data create(rows)
  do i = 1, 3
    allocate(rows(i)%v(i))
    !$acc enter data create(rows(i)%v)
  end do
  !$acc parallel loop
  do i = 1, 3
    rows(i)%v = b(:2)
  end do
#elif CASE == 4
  word = 'one'
  !$acc serial
  word = 'three'
  !$acc end serial
#endif
end program
