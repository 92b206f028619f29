! The OpenACC runtime routines as modules.

module openacc
  use, intrinsic :: iso_c_binding, only: c_devptr => c_ptr, c_null_devptr => c_null_ptr
  implicit none
  include 'openacc_shared.h'
  include 'openacc_long.h'
end module openacc

module accel_lib
  use openacc
end module accel_lib
