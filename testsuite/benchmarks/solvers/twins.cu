// The solvers as a careful CUDA port has them: a kernel for each nest, queued without waits, the data kept on the device.
// Rows ending in '*' are ceilings: an expert's rewrite across nests and steps.
#include "../common/port.cuh"

__global__ void heat(int n, double *__restrict__ v, const double *__restrict__ u) {
  STRIP if (INSIDE) v[j * n + i] = 0.6 * u[j * n + i] + 0.1 * (u[j * n + i - 1] + u[j * n + i + 1] + u[(j - 1) * n + i] + u[(j + 1) * n + i]);
}
// Steps steps in one pass: a warp walks down a band of columns, with two rows of each step in registers.
template <int Steps, int Width, int Height> __global__ void heat_blocked(int n, double *__restrict__ v, const double *__restrict__ u) {
  int lane = threadIdx.x % 32, x = THREAD / 32 * (32 * Width - 2 * Steps) - Steps + lane * Width;
  int first = blockIdx.y * Height, end = min(n, first + Height);
  double above[Steps][Width] = {}, here[Steps][Width] = {};
  for (int y = first - Steps; y < end + Steps; y++) {
    double below[Width];
    for (int c = 0; c < Width; c++) below[c] = y >= 0 && y < n && x + c >= 0 && x + c < n ? u[y * n + x + c] : 0;
#pragma unroll
    for (int t = 0; t < Steps; t++) {
      double left = __shfl_up_sync(~0u, here[t][Width - 1], 1), right = __shfl_down_sync(~0u, here[t][0], 1), next[Width];
      for (int c = 0; c < Width; c++) {
        int i = x + c, j = y - t - 1;
        double around = (c ? here[t][c - 1] : left) + (c < Width - 1 ? here[t][c + 1] : right) + above[t][c] + below[c];
        next[c] = INSIDE ? 0.6 * here[t][c] + 0.1 * around : here[t][c];
      }
      for (int c = 0; c < Width; c++) above[t][c] = here[t][c], here[t][c] = below[c], below[c] = next[c];
    }
    for (int c = 0; c < Width; c++) {
      int column = lane * Width + c;
      if (y - Steps >= first && column >= Steps && column < 32 * Width - Steps && x + c < n) v[(y - Steps) * n + x + c] = below[c];
    }
  }
}

__global__ void sweep(int n, double *__restrict__ next, const double *__restrict__ a, double *largest) {
  double error = 0;
  for (int i = THREAD, j = blockIdx.y * 8, r = 0; r < 8; r++, j++)
    if (INSIDE) {
      int at = j * n + i;
      next[at] = 0.25 * (a[at - 1] + a[at + 1] + a[at - n] + a[at + n]);
      error = fmax(error, fabs(next[at] - a[at]));
    }
  raise_to(largest, error);
}

__device__ double applied(int n, int i, int j, const double *in) {
  int at = j * n + i;
  return 4 * in[at] - (i > 0 ? in[at - 1] : 0) - (i < n - 1 ? in[at + 1] : 0) - (j > 0 ? in[at - n] : 0) - (j < n - 1 ? in[at + n] : 0);
}
__global__ void apply(int n, double *__restrict__ out, const double *__restrict__ in) { STRIP if (i < n && j < n) out[j * n + i] = applied(n, i, j, in); }
__global__ void dot(int count, const double *x, const double *y, double *total) {
  double sum = 0;
  STRIDE(count) sum += x[at] * y[at];
  add_to(total, sum);
}
__global__ void combine(int count, double a, const double *x, double b, double *y) { STRIDE(count) y[at] = a * x[at] + b * y[at]; }
// The ceiling keeps its scalars on the device: s[0] and s[2] are r.r before and after a step, and s[1] is p.q.
__global__ void apply_and_dot(int n, double *__restrict__ q, const double *__restrict__ p, double *s) {
  double sum = 0;
  STRIDE(n * n) sum += p[at] * (q[at] = applied(n, at % n, at / n, p));
  add_to(s + 1, sum);
}
__global__ void residual_and_dot(int count, double *__restrict__ r, const double *__restrict__ q, double *s) {
  double sum = 0, alpha = s[0] / s[1];
  STRIDE(count) r[at] -= alpha * q[at], sum += r[at] * r[at];
  add_to(s + 2, sum);
}
__global__ void turn(int count, double *__restrict__ x, double *__restrict__ p, const double *__restrict__ r, const double *s) {
  double alpha = s[0] / s[1], beta = s[2] / s[0];
  STRIDE(count) x[at] += alpha * p[at], p[at] = r[at] + beta * p[at];
}

__global__ void wrap(int n, float *h, int along, int across) {
  int k = THREAD;
  if (k > 0 && k < n - 1) h[k * along + (n - 1) * across] = h[k * along + across];
}
__global__ void slope(int n, float *__restrict__ u, const float *__restrict__ h, int step) {
  AT_2D;
  if (INSIDE) u[j * n + i] -= 0.1f * (h[j * n + i + step] - h[j * n + i]);
}
__global__ void level(int n, float *__restrict__ h, const float *__restrict__ u, const float *__restrict__ v) {
  AT_2D;
  if (INSIDE) h[j * n + i] -= 0.1f * (u[j * n + i] - u[j * n + i - 1] + v[j * n + i] - v[(j - 1) * n + i]);
}

__global__ void smooth(int n, double *__restrict__ b, const double *__restrict__ a) {
  STRIP if (INSIDE) b[j * n + i] = 0.25 * (a[j * n + i - 1] + a[j * n + i + 1] + a[(j - 1) * n + i] + a[(j + 1) * n + i]);
}

__global__ void move(int n, float *__restrict__ u, const float *__restrict__ p, int step) {
  CELLS(n) if (at / step % n < n - 1) u[at] -= 0.1f * (p[at + step] - p[at]);
}
__global__ void move_all(int n, float *__restrict__ u, float *__restrict__ v, float *__restrict__ w, const float *__restrict__ p) {
  CELLS(n) {
    if (at % n < n - 1) u[at] -= 0.1f * (p[at + 1] - p[at]);
    if (at / n % n < n - 1) v[at] -= 0.1f * (p[at + n] - p[at]);
    if (at / n / n < n - 1) w[at] -= 0.1f * (p[at + n * n] - p[at]);
  }
}
__global__ void press(int n, float *__restrict__ p, const float *__restrict__ u, const float *__restrict__ v, const float *__restrict__ w) {
  CELLS(n) if (at % n && at / n % n && at / n / n) p[at] -= 0.1f * (u[at] - u[at - 1] + v[at] - v[at - n] + w[at] - w[at - n * n]);
}

__global__ void load(int n, double *a, const double *source) { STRIP if (i < n && j < n) a[j * n + i] = source[j * n + i] + (i == j ? n : 0); }
__global__ void divide(int n, double *a, int k) {
  int i = k + 1 + THREAD;
  if (i < n) a[i * n + k] /= a[k * n + k];
}
__global__ void subtract(int n, double *a, int k) {
  AT_2D;
  i += k + 1, j += k + 1;
  if (i < n && j < n) a[j * n + i] -= a[j * n + k] * a[k * n + i];
}

int main(int argc, char **argv) {
  chosen = {argv + 1, argv + argc};
  double ms;
  for (bool expert : {false, true}) {
    if (!wanted("heat")) break;
    int n = 8001;
    Array<double> u(samples<double>(n * n, 1)), v(samples<double>(n * n, 1));
    auto pass = [&](double *to, double *from) {
      if (expert) heat_blocked<6, 2, 128><<<dim3(blocks(n, 4 * (64 - 12)), blocks(n, 128)), 128>>>(n, to, from);
      else heat<<<OVER_STRIPS(n)>>>(n, to, from);
    };
    TIME(ms, WAIT(for (int s = 0; s < 48; s += expert ? 12 : 2) pass(v.at, u.at), pass(u.at, v.at)));
    report(expert ? "heat*" : "heat", ms, u.checksum());
  }
  for (bool expert : {false, true}) {
    if (!wanted("laplace")) break;
    int n = 6001;
    Array<double> a(samples<double>(n * n, 1)), next(samples<double>(n * n, 1)), largest(zeros<double>(1));
    double error;
    auto solve = [&] {
      error = 1;
      for (int iteration = 0; error > 1e-9 && iteration < 50; iteration++) {
        OK(cudaMemsetAsync(largest.at, 0, 8));
        sweep<<<dim3(blocks(n, 256), blocks(n, 8)), 256>>>(n, next.at, a.at, largest.at);
        if (expert) std::swap(a.at, next.at);
        else copy_inside<<<OVER_STRIPS(n)>>>(n, a.at, next.at);
        error = fetched(largest.at);
      }
    };
    TIME(ms, WAIT(solve()));
    report(expert ? "laplace*" : "laplace", ms, a.checksum() * error);
  }
  for (bool expert : {false, true}) {
    if (!wanted("cg")) break;
    int n = 1501, count = n * n, grid = 132 * 8;
    auto none = zeros<double>(count);
    Array<double> b(samples<double>(count, 1)), x(none), r(none), p(none), q(none), s(zeros<double>(201));
    auto product = [&](double *u, double *v) { OK(cudaMemsetAsync(s.at, 0, 8)); dot<<<grid, 256>>>(count, u, v, s.at); return fetched(s.at); };
    auto mix = [&](double f, double *u, double g, double *v) { combine<<<grid, 256>>>(count, f, u, g, v); };
    auto solve = [&] {
      mix(0, b.at, 0, x.at), mix(1, b.at, 0, r.at), mix(1, b.at, 0, p.at);
      OK(cudaMemsetAsync(s.at, 0, 201 * 8));
      double rho = product(r.at, r.at);
      for (int iteration = 0; iteration < 100 && rho > 1e-20; iteration++)
        if (expert) {
          apply_and_dot<<<grid, 256>>>(n, q.at, p.at, s.at + 2 * iteration);
          residual_and_dot<<<grid, 256>>>(count, r.at, q.at, s.at + 2 * iteration);
          turn<<<grid, 256>>>(count, x.at, p.at, r.at, s.at + 2 * iteration);
        } else {
          apply<<<OVER_STRIPS(n)>>>(n, q.at, p.at);
          double alpha = rho / product(p.at, q.at);
          mix(alpha, p.at, 1, x.at), mix(-alpha, q.at, 1, r.at);
          double next = product(r.at, r.at);
          mix(1, r.at, next / rho, p.at);
          rho = next;
        }
    };
    TIME(ms, WAIT(solve()));
    report(expert ? "cg*" : "cg", ms, x.checksum());
  }
  for (bool expert : {false, true}) {
    if (!wanted("shallow")) break;
    int n = 301;
    Array<float> h(samples<float>(n * n, 1)), u(zeros<float>(n * n)), v(zeros<float>(n * n));
    cudaStream_t on;
    OK(cudaStreamCreate(&on));
    auto advance = [&] {
      for (int step = 0; step < 400; step++) {
        wrap<<<blocks(n, 128), 128, 0, on>>>(n, h.at, n, 1);
        wrap<<<blocks(n, 128), 128, 0, on>>>(n, h.at, 1, n);
        slope<<<OVER_2D(n), 0, on>>>(n, u.at, h.at, 1);
        slope<<<OVER_2D(n), 0, on>>>(n, v.at, h.at, n);
        level<<<OVER_2D(n), 0, on>>>(n, h.at, u.at, v.at);
      }
    };
    cudaGraph_t graph;
    cudaGraphExec_t recorded;
    OK(cudaStreamBeginCapture(on, cudaStreamCaptureModeGlobal));
    advance();
    OK(cudaStreamEndCapture(on, &graph));
    OK(cudaGraphInstantiate(&recorded, graph, 0));
    TIME(ms, WAIT(if (expert) OK(cudaGraphLaunch(recorded, on)); else advance()));
    report(expert ? "shallow*" : "shallow", ms, h.checksum());
  }
  if (wanted("first_try")) {
    int n = 2001, count = n * n;
    auto first = samples<double>(count, 1), second = first;
    Array<double> a(first), b(second);
    auto copy = [&](void *to, void *from) { OK(cudaMemcpy(to, from, count * 8L, cudaMemcpyDefault)); };
    auto run = [&] {
      copy(a.at, first.data()), copy(b.at, second.data());
      for (int step = 0; step < 50; step++) smooth<<<OVER_STRIPS(n)>>>(n, b.at, a.at), smooth<<<OVER_STRIPS(n)>>>(n, a.at, b.at);
      copy(first.data(), a.at), copy(second.data(), b.at);
    };
    TIME(ms, WAIT(run()));
    report("first_try", ms, a.checksum());
  }
  for (bool expert : {false, true}) {
    if (!wanted("acoustic")) break;
    int n = 401, count = n * n * n, grid = blocks(count, 1024);
    auto none = zeros<float>(count), start = none;
    for (int at = 0; at < count; at++) start[at] = (at % n + 1 + 3 * (at / n % n + 1) + 5 * (at / n / n + 1)) % 97 / 97.0f;
    Array<float> p(start), u(none), v(none), w(none);
    auto step = [&] {
      if (expert) move_all<<<grid, 256>>>(n, u.at, v.at, w.at, p.at);
      else move<<<grid, 256>>>(n, u.at, p.at, 1), move<<<grid, 256>>>(n, v.at, p.at, n), move<<<grid, 256>>>(n, w.at, p.at, n * n);
      press<<<grid, 256>>>(n, p.at, u.at, v.at, w.at);
    };
    TIME(ms, WAIT(for (int s = 0; s < 20; s++) step()));
    double sum = 0;
    for (double value : p.fetch()) sum += value * value;
    report(expert ? "acoustic*" : "acoustic", ms, sum);
  }
  if (wanted("eliminate")) {
    int n = 2001;
    Array<double> source(samples<double>(n * n, 1)), a(zeros<double>(n * n));
    auto factor = [&] {
      load<<<OVER_STRIPS(n)>>>(n, a.at, source.at);
      for (int k = 0; k < n - 1; k++) divide<<<blocks(n - k - 1, 128), 128>>>(n, a.at, k), subtract<<<OVER_2D(n - k - 1)>>>(n, a.at, k);
    };
    TIME(ms, WAIT(factor()));
    report("eliminate", ms, a.checksum());
  }
}
