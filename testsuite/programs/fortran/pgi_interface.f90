! PGI's `device` in an interface, for a procedure that takes a device address, and an `end loop` that ends nothing.
program pgi_interface
  implicit none
  interface
    subroutine double_on_device(x, n)
      integer, value :: n
      real, device, intent(inout) :: x(n)
    end subroutine
  end interface
  real :: a(37)
  integer :: i

  !$acc data copyout(a)
  !$acc kernels
  do i = 1, 37
    a(i) = i
  end do
  !$acc end loop
  !$acc end kernels
  !$acc host_data use_device(a)
  call double_on_device(a, 37)
  !$acc end host_data
  !$acc end data
  if (any(a /= [(2 * i, i = 1, 37)])) error stop 'doubled'
end program

subroutine double_on_device(x, n)
  integer, value :: n
  real, intent(inout) :: x(n)
  !$acc kernels deviceptr(x)
  x = 2 * x
  !$acc end kernels
end subroutine
