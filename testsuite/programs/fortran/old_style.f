C     Shared labels, arithmetic IF, statement functions, implicit types,
C     and external procedures with common blocks and no interfaces.
      PROGRAM OLD
      PARAMETER (N = 37, M = 5)
      DIMENSION K(N, M), X(N), Y(N)
      COMMON /SHARED/ BIAS, LIMITS(2)
      IDX(I, J) = I + N * (J - 1)
      HALF(V) = V / 2
      BIAS = 0.5
      LIMITS(2) = 3
C$ACC PARALLEL LOOP
      DO 10 J = 1, M
      DO 10 I = 1, N
         K(I, J) = 0
         IF (I - 4 * J) 5, 10, 7
    5    K(I, J) = IDX(I, J)
         GO TO 10
    7    K(I, J) = -HALF(REAL(I))
   10 CONTINUE
      DO 20 J = 1, M
      DO 20 I = 1, N
         IF (I .LT. 4 * J .AND. K(I, J) .NE. IDX(I, J)) STOP 1
         IF (I .EQ. 4 * J .AND. K(I, J) .NE. 0) STOP 2
   20    IF (I .GT. 4 * J .AND. K(I, J) .NE. -I / 2) STOP 3
C$ACC KERNELS
C$ACC LOOP INDEPENDENT
      DO 30 I = 1, N
   30    X(I) = POLY(REAL(I), K(1, 2))
C$ACC END KERNELS
      DO 40 I = 1, N
         Y(I) = POLY(REAL(I), K(1, 2))
   40    IF (X(I) .NE. Y(I)) STOP 4
C     The host's loop and the region's end at one label.
      I = 1
      DO 50 J = 1, M
         IF (J .EQ. 3) GO TO 50
C$ACC PARALLEL LOOP
      DO 50 I = 1, N
         K(I, J) = 50 * N
   50 CONTINUE
      IF (COUNT(K .EQ. 50 * N) .NE. N * (M - 1)) STOP 5
      END

      FUNCTION POLY(V, K)
      DIMENSION K(*), C(3), PARTS(2)
      COMPLEX WHOLE
      COMMON /SHARED/ OFFSET, LOW, LAST
      EQUIVALENCE (WHOLE, PARTS)
      DATA C /1., 2., 4./
      WHOLE = CMPLX(V, OFFSET)
      POLY = PARTS(2) + PICK(C, 2)
      DO 10 I = 1, LAST
   10    POLY = POLY * PARTS(1) + C(I) + K(I)
      END

C     A table is passed on with no intent to say that it stays as it is.
      FUNCTION PICK(TABLE, I)
      DIMENSION TABLE(*)
      PICK = TWICE(TABLE(I))
      END

      FUNCTION TWICE(V)
      TWICE = 2 * V
      END
