! openacc_lib.h is valid in fixed form.
!@ targets: emulate
      program included
      implicit none
      include 'openacc_lib.h'
      character(80) name
      name = ' '
      call acc_get_property_string(0, acc_get_device_type(),
     &  acc_property_name, name)
      if (name .eq. ' ') error stop 'no name'
      end
