# -ta=emulate,check sees a buffer that MPI sends without an update.
#@ needs: mpicc.openmpi mpif90.openmpi

cat >send.c <<'EOF'
#include <mpi.h>
int main(void) {
  double halo[9], other[9];
  MPI_Request request;
  MPI_Init(0, 0);
#pragma acc enter data create(halo)
#pragma acc parallel loop
  for (int i = 0; i < 9; i++) halo[i] = i + 0.5;
#pragma acc update self(halo[0:4])
  MPI_Irecv(other, 9, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &request);
  MPI_Send(halo, 9, MPI_DOUBLE, 0, 0, MPI_COMM_SELF);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Allreduce(MPI_IN_PLACE, halo, 9, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
  MPI_Finalize();
}
EOF
cat >send.f90 <<'EOF'
use mpi
real :: halo(9) = 0, other(9)
call mpi_init(ierr)
!$acc enter data create(halo)
!$acc kernels
halo = 2
!$acc end kernels
call mpi_sendrecv(halo, 9, mpi_real, 0, 0, other, 9, mpi_real, 0, 0, mpi_comm_self, mpi_status_ignore, ierr)
call mpi_allreduce(mpi_in_place, halo, 9, mpi_real, mpi_sum, mpi_comm_self, ierr)
call mpi_gather(halo, 9, mpi_real, other, 9, mpi_real, 0, mpi_comm_self, ierr)
call mpi_finalize(ierr)
end
EOF
export OMPI_CC=accc OMPI_FC=accf90 OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_btl=self
mpicc.openmpi -ta=emulate,check send.c
fails ./a.out
said 'send.c:11: error: the host reads halo\[4\], which is newer on the device'
said 'send.c:13: error: the host reads halo\[4\]'
for module in mpi mpi_f08; do
  sed -i "1s/.*/use $module/" send.f90
  mpif90.openmpi -ta=emulate,check send.f90
  fails ./a.out
  for line in 8 9 10; do said "send.f90:$line: error: the host reads halo\(1\)"; done
done
