C     Text past column 72 is lost, which must not happen to a clause in silence.
      SUBROUTINE CUT(A, S)
      DIMENSION A(9)
C$ACC PARALLEL LOOP                                                     ASYNC(1)
!~^ warning: this directive is cut off at column 72
      DO 10 I = 1, 9
   10 A(I) = S
C$ACC UPDATE HOST(A)                                                    CUT00070
C$ACC UPDATE DEVICE(A)  ! A comment may run on for as long as it likes to do so.
      END
