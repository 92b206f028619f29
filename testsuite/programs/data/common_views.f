! A declared common block is present however a procedure divides it.
      program views
      real a(9)
      common /c/ a, k
c$acc declare create(/c/)
      k = 2
c$acc update device(k)
c$acc parallel loop
      do i = 1, 9
        a(i) = k * i
      end do
      call halves
      call whole
      if (a(4) .ne. 16 .or. a(9) .ne. 18) error stop 'views'
      end

      subroutine halves
      common /c/ b(4), c(5), k
c$acc parallel loop present(b, c)
      do i = 1, 4
        b(i) = c(i)
      end do
      end

      subroutine whole
      common /c/ z(10)
c$acc update self(z)
      end
