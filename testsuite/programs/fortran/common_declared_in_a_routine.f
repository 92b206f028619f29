! A common block that a routine declares with copyin is on the device.
      block data
      common /gauss/ w(2)
      data w /2., 3./
      end

      function scaled(x)
c$acc routine seq
      common /gauss/ w(2)
c$acc declare copyin(/gauss/)
      scaled = w(1) * x + w(2)
      end

      program rule
      real s(4)
c$acc routine(scaled) seq
c$acc parallel loop
      do i = 1, 4
        s(i) = scaled(real(i))
      end do
      if (s(1) .ne. 5 .or. s(4) .ne. 11) error stop 'rule'
      end
