! The OpenACC runtime routines, for either source form.

      include 'openacc_shared.h'
      include 'openacc_short.h'
