# nvcc compiles the CUDA C that `keep` writes. With a GPU, a kept kernel is also launched by hand.
#@ needs: nvcc

for name in atomics complex integers long_double printing reals records; do
  accc -ta=nvidia,keep -c -I "$SUPPORT/../../programs/support" "$SUPPORT/../../programs/codegen/$name.c"
  nvcc -arch=sm_80 -w -ptx "$name.cu" -o "$name.nvcc.ptx"
done

cat >squares.c <<'END'
void squares(int *restrict table) {
#pragma acc parallel loop gang vector num_gangs(3) vector_length(64) deviceptr(table)
  for (int i = 0; i < 1001; i++) table[i] = i * i;
}
END
cat >by_hand.cu <<'END'
#include "squares.cu"

int main() {
  int table[1001], *on_device;
  cudaMalloc(&on_device, sizeof table);
  squares_3_gpu<<<3, 64>>>(on_device);
  if (cudaMemcpy(table, on_device, sizeof table, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
  for (int i = 0; i < 1001; i++)
    if (table[i] != i * i) return 2;
}
END
accc -ta=nvidia,keep -c squares.c
nvcc -arch=sm_80 -w by_hand.cu -o by_hand
if [[ $TARGETS == *nvidia* ]]; then succeeds ./by_hand; fi
