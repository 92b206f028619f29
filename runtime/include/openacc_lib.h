! The OpenACC runtime routines, for either source form.

      include 'openacc_shared.h'

! No continuation suits both forms at every line length, so these
! have shorter names for their dummies than in the openacc module.
      interface
        subroutine acc_get_property_string(num,dev_type,property,string)
          type(*), intent(in) :: num, dev_type, property
          character(*), intent(out) :: string
        end subroutine
      end interface
      interface acc_memcpy_to_device
        subroutine acc__to_device_f(dest, src, bytes, async_arg)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), intent(in) :: dest
          type(*), dimension(..), target :: src
          type(*), dimension(..), intent(in) :: bytes
          type(*), intent(in), optional :: async_arg
        end subroutine
      end interface
      interface acc_memcpy_to_device_async
        procedure acc__to_device_f
      end interface
      interface acc_memcpy_from_device
        subroutine acc__from_device_f(dest, src, bytes, async_arg)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(*), dimension(..), target :: dest
          type(c_ptr), intent(in) :: src
          type(*), dimension(..), intent(in) :: bytes
          type(*), intent(in), optional :: async_arg
        end subroutine
      end interface
      interface acc_memcpy_from_device_async
        procedure acc__from_device_f
      end interface
      interface acc_memcpy_device
        subroutine acc__memcpy_device_f(dest, src, bytes, async_arg)
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), intent(in) :: dest, src
          type(*), dimension(..), intent(in) :: bytes
          type(*), intent(in), optional :: async_arg
        end subroutine
      end interface
      interface acc_memcpy_device_async
        procedure acc__memcpy_device_f
      end interface
      interface acc_memcpy_d2d
        subroutine acc__memcpy_d2d_f(dest,src,bytes,to,from,async_arg)
          type(*), dimension(..), target :: dest, src
          type(*), dimension(..), intent(in) :: bytes
          type(*), intent(in) :: to, from
          type(*), intent(in), optional :: async_arg
        end subroutine
      end interface
      interface acc_memcpy_d2d_async
        procedure acc__memcpy_d2d_f
      end interface
