! What nvfortran lets pass.
!@ flags: -mp
module lenient
  use iso_c_binding
  implicit none
  type work
    integer, allocatable :: scratch(:, :)
  end type
  interface
    subroutine wipe(block, bytes) bind(c, name='bzero')
      import
      !dir$ ignore_tkr (tkr) block, (d) bytes
      real(c_double) :: block(*)
      integer(c_size_t), value :: bytes
    end subroutine
  end interface
contains
  subroutine scribble(w, is_wanted)
    type(work), intent(in) :: w
    integer, intent(in) :: is_wanted
    integer :: i
    !$acc parallel loop gang vector copy(w%scratch) if(is_wanted) &
    !$acc
    do i = 1, size(w%scratch, 1)
      w%scratch(i, 2) = i
      call halve(w%scratch(i, 2))
    end do
  end subroutine

  subroutine halve(k)
    !$acc routine vector
    integer :: k
    k = k / 2
  end subroutine

  subroutine first_above(v, limit, at)
    !$acc routine vector
    integer :: v(40), limit, at, i
    !$acc loop vector
    do i = 1, 40
      at = i
      if (v(i) > limit) exit  !~ warning: cannot jump out of the parallel loop ... so it runs in order
    end do
  end subroutine

  subroutine fill(d)
    integer :: d(40)
    !$acc kernels deviceptr(d)
    d = 7
    !$acc end kernels
  end subroutine
end module

program leniencies
  use lenient
  implicit none
  integer, parameter :: n = 40
  integer(int_ptr_kind()) :: bytes
  integer :: i, v(n), found(3), pool(2), total
  common /twice/ pool(2)
  type(work) :: w
  allocate (w%scratch(n, 2), source=9)
  bytes = 4 * n
  call wipe(w%scratch, bytes)
  call scribble(w, 1)
  if (any(w%scratch(:, 1) /= 0) .or. any(w%scratch(:, 2) /= [(i / 2, i = 1, n)])) error stop 'scratch'
  if (sngl(n) /= 40 .or. iabs(-3_8) /= 3 .or. dsqrt(4.0) /= 2 .or. alog(1d0) /= 0) error stop 'specifics'

  !$omp parallel do shared(n, v) firstprivate(n)
  do i = 1, n
    v(i) = 0
  end do
  !$omp parallel do
  !$acc parallel loop async copyout(v)
  do i = 1, n
    v(i) = i
  end do
  !$acc wait
  !$omp end parallel do
  !$acc compare(v)  !~ warning: 'compare' compares nothing
  !$acc parallel loop gang vector_length(32) copyin(v) copyout(found)
  do i = 1, 3
    call first_above(v, 10 * i, found(i))
  end do
  if (any(found /= [11, 21, 31])) error stop 'found'

  total = 100
  !$acc parallel num_gangs(7) copy(v, total)
  !$acc loop gang vector reduction(+:total)
  do i = 1, n
    if (v(i) > 4) exit  !~ warning: cannot jump out of the parallel loop ... so it runs in order
    total = total + v(i)
    v(i) = -v(i)
  end do
  !$acc end parallel
  if (total /= 110 .or. any(v /= [(merge(-i, i, i <= 4), i = 1, n)])) error stop 'exit from gangs'

  associate (column => w%scratch(:, 1))
    !$acc data copyout(column)
    !$acc host_data use_device(column)
    call fill(column)
    !$acc end host_data
    !$acc end data
  end associate
  if (any(w%scratch(:, 1) /= 7)) error stop 'column'
end program
