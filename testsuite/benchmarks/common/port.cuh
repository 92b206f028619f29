// What the CUDA ports of whole solvers share.
#include "twin.cuh"

#define AT_2D int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y
#define OVER_2D(n) dim3(blocks(n, 128), blocks(n, 2)), dim3(128, 2)
#define INSIDE (i > 0 && j > 0 && i < n - 1 && j < n - 1)
// Each thread takes 4 rows, which keeps more loads in flight.
#define STRIP for (int i = THREAD, j = blockIdx.y * 4, r_ = 0; r_ < 4; r_++, j++)
#define OVER_STRIPS(n) dim3(blocks(n, 256), blocks(n, 4)), 256
#define CELLS(n) for (int at = blockIdx.x * 1024 + threadIdx.x, r_ = 0; r_ < 4 && at < n * n * n; r_++, at += 256)
#define STRIDE(count) for (int at = THREAD; at < (count); at += gridDim.x * 256)

__global__ void copy_inside(int n, double *__restrict__ a, const double *__restrict__ next) { STRIP if (INSIDE) a[j * n + i] = next[j * n + i]; }

__device__ void add_to(double *total, double part) {
  part = across_block(part, Add());
  if (threadIdx.x == 0) atomicAdd(total, part);
}
// Of values that are not negative.
__device__ void raise_to(double *largest, double part) {
  part = across_block(part, Max());
  if (threadIdx.x == 0) atomicMax((unsigned long long *)largest, __double_as_longlong(part));
}

static double fetched(const double *at) { double value; OK(cudaMemcpy(&value, at, 8, cudaMemcpyDeviceToHost)); return value; }
