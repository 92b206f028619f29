! The OpenACC runtime routines as modules. They hold only interfaces, so there is no object to link.

module openacc
  use, intrinsic :: iso_c_binding, only: c_devptr => c_ptr, c_null_devptr => c_null_ptr
  implicit none
  include 'openacc_lib.h'
end module openacc

module accel_lib
  use openacc
end module accel_lib
