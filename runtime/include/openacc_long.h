! The routines whose dummies' names do not fit on a line of fixed form.
! openacc_short.h is generated from this file, with shorter ones.

  interface
    subroutine acc_get_property_string(dev_num, dev_type, property, string)
      type(*), intent(in) :: dev_num, dev_type, property
      character(*), intent(out) :: string
    end subroutine
  end interface
  interface acc_memcpy_to_device
    subroutine acc__to_device_f(data_dev_dest, data_host_src, bytes, async_arg)
      use, intrinsic :: iso_c_binding, only: c_ptr
      type(c_ptr), intent(in) :: data_dev_dest
      type(*), dimension(..), target :: data_host_src
      type(*), dimension(..), intent(in) :: bytes
      type(*), intent(in), optional :: async_arg
    end subroutine
  end interface
  interface acc_memcpy_to_device_async
    procedure acc__to_device_f
  end interface
  interface acc_memcpy_from_device
    subroutine acc__from_device_f(data_host_dest, data_dev_src, bytes, async_arg)
      use, intrinsic :: iso_c_binding, only: c_ptr
      type(*), dimension(..), target :: data_host_dest
      type(c_ptr), intent(in) :: data_dev_src
      type(*), dimension(..), intent(in) :: bytes
      type(*), intent(in), optional :: async_arg
    end subroutine
  end interface
  interface acc_memcpy_from_device_async
    procedure acc__from_device_f
  end interface
  interface acc_memcpy_device
    subroutine acc__memcpy_device_f(data_dev_dest, data_dev_src, bytes, async_arg)
      use, intrinsic :: iso_c_binding, only: c_ptr
      type(c_ptr), intent(in) :: data_dev_dest, data_dev_src
      type(*), dimension(..), intent(in) :: bytes
      type(*), intent(in), optional :: async_arg
    end subroutine
  end interface
  interface acc_memcpy_device_async
    procedure acc__memcpy_device_f
  end interface
  interface acc_memcpy_d2d
    subroutine acc__memcpy_d2d_f(data_arg_dest, data_arg_src, bytes, dev_num_dest, dev_num_src, async_arg_src)
      type(*), dimension(..), target :: data_arg_dest, data_arg_src
      type(*), dimension(..), intent(in) :: bytes
      type(*), intent(in) :: dev_num_dest, dev_num_src
      type(*), intent(in), optional :: async_arg_src
    end subroutine
  end interface
  interface acc_memcpy_d2d_async
    procedure acc__memcpy_d2d_f
  end interface
