! A write under copyin draws a warning if the host reads the data next, and nothing can have brought it back.
module lost_writes
  implicit none
  real :: shared(9)
  type pair
    real :: left(9), right(9)
  end type
contains
  subroutine lost(a, b, n)
    integer :: n, i
    real :: a(n), b(n)
    !$acc parallel loop copyin(a(1:n))
    do i = 1, n
      a(i) = 2 * a(i)  !~ warning: 'copyin(a(1:n))' does not copy it back before the host reads it at line 19
      !~| help: use 'copy(a(1:n))'
    end do
    call fetch
    do i = 1, size(a)
      if (abs(a(i)) > 1) exit
    end do
    !$acc data copyin(b)
    !$acc kernels
    b = 3  !~ warning: the device writes 'b' here
    !$acc end kernels
    !$acc end data
    write (*, *) sum(b)
  end subroutine

  subroutine scalars(a)
    real :: a(9)
    logical :: has_converged
    type(pair) :: p, q
    integer :: i
    has_converged = .true.
    !$acc parallel loop
    do i = 1, 9
      if (a(i) > 1) has_converged = .false.  !~ warning: 'has_converged' is private to this region
      if (i == 1) p = q
    end do
    if (has_converged) print *, p
  end subroutine

  subroutine fetch
    !$acc update self(shared)
  end subroutine

  subroutine not_lost(a, b, p)
    real :: a(:), b(:)
    type(pair) :: p
    !$acc kernels copyin(a, b, p, shared)
    a = 1
    b = 2
    p%left = 3
    shared = 4
    !$acc end kernels
    call fetch
    read (*, *) b
    print *, size(a), b, p%right, shared
  end subroutine
end module

subroutine fetched_inside()
  real :: a(9)
  integer :: i
  !$acc data copyout(a)
  !$acc parallel loop
  do i = 1, 9
    a(i) = i
  end do
  call fetch()
  print *, a(1)
  !$acc end data
contains
  subroutine fetch()
    !$acc update self(a)
  end subroutine
end subroutine
