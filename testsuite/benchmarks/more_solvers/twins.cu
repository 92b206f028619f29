// Careful CUDA ports: a kernel for each nest, queued without waits, the data kept on the device.
#include "../common/port.cuh"

__global__ void diffuse(int n, float *__restrict__ v, const float *__restrict__ u) {
  CELLS(n) if (at % n && at % n < n - 1 && at / n % n && at / n % n < n - 1 && at / n / n && at / n / n < n - 1)
    v[at] = 0.4f * u[at] + 0.1f * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n] + u[at - n * n] + u[at + n * n]);
}
__global__ void relax(int n, double *__restrict__ next, const double *__restrict__ u, const double *__restrict__ f) {
  STRIP if (INSIDE) {
    int at = j * n + i;
    double corners = u[at - n - 1] + u[at - n + 1] + u[at + n - 1] + u[at + n + 1];
    next[at] = 0.2 * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n]) + 0.05 * corners + 0.001 * f[at];
  }
}

__global__ void wrap(int count, int along, int across, int last, double *u) {
  int k = THREAD + 1;
  if (k <= count) u[k * along] = u[k * along + last * across], u[k * along + (last + 1) * across] = u[k * along + across];
}
__global__ void transport(int n, int m, double *__restrict__ v, const double *__restrict__ u) {
  STRIP if (int at = j * (n + 2) + i; i > 0 && j > 0 && i <= n && j <= m)
    v[at] = 0.5 * u[at] + 0.2 * u[at - 1] + 0.05 * u[at + 1] + 0.15 * u[at - n - 2] + 0.1 * u[at + n + 2];
}

#define TALL_STRIP for (int i = THREAD, j = blockIdx.y * 8, r = 0, at = j * n + i; r < 8; r++, j++, at += n) if (i > 0 && j > 0 && i < n - 1 && j < m - 1)
__global__ void damp(int n, int m, float *__restrict__ next, const float *__restrict__ a, double *largest) {
  float change = 0;
  TALL_STRIP next[at] = 0.2f * a[at] + 0.3f * (a[at - 1] + a[at + 1]) + 0.1f * (a[at - n] + a[at + n]), change = fmaxf(change, fabsf(next[at] - a[at]));
  raise_to(largest, change);
}
__global__ void copy_back(int n, int m, float *__restrict__ a, const float *__restrict__ next) { TALL_STRIP a[at] = next[at]; }

__device__ int padded(int n, int at) { return ((at / n / n + 1) * (n + 2) + at / n % n + 1) * (n + 2) + at % n + 1; }
__global__ void begin(int n, const double *b, double *x, double *r, double *p) { CELLS(n) x[at] = 0, r[at] = p[padded(n, at)] = b[at]; }
__global__ void apply(int n, double *__restrict__ q, const double *__restrict__ p) {
  CELLS(n) {
    int c = padded(n, at), row = n + 2, plane = row * row;
    q[at] = 6.01 * p[c] - p[c - 1] - p[c + 1] - p[c - row] - p[c + row] - p[c - plane] - p[c + plane];
  }
}
template <bool IsPadded> __global__ void dot(int n, const double *x, const double *y, double *total) {
  double sum = 0;
  CELLS(n) sum += x[IsPadded ? padded(n, at) : at] * y[at];
  add_to(total, sum);
}
template <bool IsPadded> __global__ void add(int n, double *__restrict__ y, double a, const double *__restrict__ x) { CELLS(n) y[at] += a * x[IsPadded ? padded(n, at) : at]; }
__global__ void turn(int n, double *__restrict__ p, double beta, const double *__restrict__ r) { CELLS(n) p[padded(n, at)] = r[at] + beta * p[padded(n, at)]; }

// Sets u to decay * u + factor * (h's difference), on all but the last column or row.
__global__ void slope(int n, double *__restrict__ u, const double *__restrict__ h, int step, double decay, double factor) {
  STRIP if (int at = j * n + i; i < n - (step == 1) && j < n - (step != 1)) u[at] = decay * u[at] + factor * (h[at + step] - h[at]);
}
__global__ void curl(int n, double *__restrict__ e, const double *__restrict__ hx, const double *__restrict__ hy) {
  STRIP if (int at = j * n + i; INSIDE) e[at] += 0.5 * (hy[at] - hy[at - 1] - hx[at] + hx[at - n]);
}
__global__ void shore(int n, double *h) { if (THREAD < n) h[THREAD] = 0.5 * (h[n + THREAD] + 1); }
__global__ void flow(int n, double *__restrict__ u, const double *__restrict__ h, int step) {
  AT_2D;
  if (int at = j * n + i; i < n - (step == 1) && j < n - (step != 1)) u[at] = 0.99 * u[at] - 0.2 * (h[at + step] - h[at]);
}
__global__ void level(int n, double *__restrict__ h, const double *__restrict__ u, const double *__restrict__ v) {
  AT_2D;
  if (int at = j * n + i; i > 0 && j > 0 && i < n && j < n) h[at] -= 0.2 * (u[at] - u[at - 1] + v[at] - v[at - n]);
}

__global__ void load(int n, float *a, const float *source) { STRIP if (i < n && j < n) a[j * n + i] = source[j * n + i] / n + (i == j); }
__global__ void pivot(int n, int k, const float *__restrict__ a, float *__restrict__ row, float *__restrict__ column) {
  if (int i = THREAD; i < n) row[i] = (i == k ? 1 + a[k * n + k] : a[i * n + k]) / a[k * n + k], column[i] = a[k * n + i] - (i == k);
}
__global__ void subtract(int n, float *__restrict__ a, const float *__restrict__ row, const float *__restrict__ column) {
  STRIP if (i < n && j < n) a[j * n + i] -= column[i] * row[j];
}

__global__ void cool(int n, double *__restrict__ t, const double *__restrict__ old) {
  STRIP if (int at = j * n + i; INSIDE) t[at] = old[at] + 0.2 * (old[at - 1] + old[at + 1] + old[at - n] + old[at + n] - 4 * old[at]);
}
__global__ void insulate(int n, double *t) { if (THREAD < n) t[(n - 1) * n + THREAD] = t[(n - 2) * n + THREAD]; }

__global__ void warm(int n, int m, float *__restrict__ v, const float *__restrict__ u, const float *__restrict__ power) {
  STRIP if (int at = j * n + i; i < n && j < m)
    v[at] = 0.19f * (u[at - (i > 0)] + u[at + (i < n - 1)] + u[j > 0 ? at - n : at] + u[j < m - 1 ? at + n : at] + u[at]) + 0.05f * power[at];
}
__global__ void drift(int n, int m, double *__restrict__ v, const double *__restrict__ u) {
  STRIP if (int at = j * n + i; i < n && j < m)
    v[at] = 0.5 * u[at] + 0.2 * u[i ? at - 1 : at + n - 1] + 0.05 * u[i < n - 1 ? at + 1 : at - i] + 0.15 * u[j ? at - n : (m - 1) * n + i] + 0.1 * u[j < m - 1 ? at + n : i];
}
__global__ void conduct(int n, double *__restrict__ v, const double *__restrict__ u) {
  for (int i = blockIdx.x * 1024 + threadIdx.x, r = 0; r < 4; r++, i += 256)
    if (i > 0 && i < n - 1) v[i] = u[i] + 0.3 * (u[i - 1] - 2 * u[i] + u[i + 1]);
}
__global__ void adopt(int n, int m, double *__restrict__ a, const double *__restrict__ next, double *largest) {
  double change = 0, values[8];
#pragma unroll
  TALL_STRIP values[r] = next[at], change = fmax(change, fabs(values[r] - a[at]));
#pragma unroll
  TALL_STRIP a[at] = values[r];
  raise_to(largest, change);
}

int main(int argc, char **argv) {
  chosen = {argv + 1, argv + argc};
  double ms;
  if (wanted("diffusion")) {
    int n = 451, count = n * n * n, grid = blocks(count, 1024);
    Array<float> u(samples<float>(count, 1)), v(samples<float>(count, 1));
    TIME(ms, WAIT(for (int s = 0; s < 20; s++) diffuse<<<grid, 256>>>(n, v.at, u.at), diffuse<<<grid, 256>>>(n, u.at, v.at)));
    report("diffusion", ms, u.checksum());
  }
  if (wanted("poisson")) {
    int n = 4001;
    Array<double> u(samples<double>(n * n, 1)), f(samples<double>(n * n, 2)), next(zeros<double>(n * n));
    TIME(ms, WAIT(for (int s = 0; s < 60; s++) relax<<<OVER_STRIPS(n)>>>(n, next.at, u.at, f.at), copy_inside<<<OVER_STRIPS(n)>>>(n, u.at, next.at)));
    report("poisson", ms, u.checksum());
  }
  if (wanted("torus")) {
    int n = 7000, m = 5000;
    Array<double> u(samples<double>((n + 2) * (m + 2), 1)), v(samples<double>((n + 2) * (m + 2), 1));
    auto step = [&](double *to, double *from) {
      wrap<<<blocks(m, 128), 128>>>(m, n + 2, 1, n, from), wrap<<<blocks(n, 128), 128>>>(n, 1, n + 2, m, from);
      transport<<<dim3(blocks(n + 1, 256), blocks(m + 1, 4)), 256>>>(n, m, to, from);
    };
    TIME(ms, WAIT(for (int s = 0; s < 32; s++) step(v.at, u.at), step(u.at, v.at)));
    report("torus", ms, u.checksum());
  }
  if (wanted("potential")) {
    int n = 9000, m = 4500;
    Array<float> a(samples<float>(n * m, 1)), next(zeros<float>(n * m));
    Array<double> largest(zeros<double>(1));
    double change;
    dim3 grid(blocks(n, 256), blocks(m, 8));
    auto step = [&] {
      OK(cudaMemsetAsync(largest.at, 0, 8));
      damp<<<grid, 256>>>(n, m, next.at, a.at, largest.at), copy_back<<<grid, 256>>>(n, m, a.at, next.at);
      return (change = fetched(largest.at)) >= 1e-7;
    };
    TIME(ms, WAIT(for (int s = 0; s < 80 && step();) s++));
    report("potential", ms, a.checksum() * (1 + change));
  }
  if (wanted("helmholtz")) {
    int n = 200, count = n * n * n, grid = blocks(count, 1024);
    auto none = zeros<double>(count);
    Array<double> b(samples<double>(count, 1)), x(none), r(none), q(none), p(zeros<double>((n + 2) * (n + 2) * (n + 2))), s(zeros<double>(1));
    auto product = [&](auto kernel, double *u, double *v) { OK(cudaMemsetAsync(s.at, 0, 8)); kernel<<<grid, 256>>>(n, u, v, s.at); return fetched(s.at); };
    auto solve = [&] {
      begin<<<grid, 256>>>(n, b.at, x.at, r.at, p.at);
      double rho = product(dot<false>, r.at, r.at);
      for (int iteration = 0; iteration < 40; iteration++) {
        apply<<<grid, 256>>>(n, q.at, p.at);
        double alpha = rho / product(dot<true>, p.at, q.at);
        add<true><<<grid, 256>>>(n, x.at, alpha, p.at), add<false><<<grid, 256>>>(n, r.at, -alpha, q.at);
        double next = product(dot<false>, r.at, r.at);
        if (next < 1e-20) break;
        turn<<<grid, 256>>>(n, p.at, next / rho, r.at);
        rho = next;
      }
    };
    TIME(ms, WAIT(solve()));
    report("helmholtz", ms, x.checksum());
  }
  if (wanted("maxwell")) {
    int n = 5003;
    Array<double> e(samples<double>(n * n, 1)), hx(zeros<double>(n * n)), hy(zeros<double>(n * n));
    auto step = [&] {
      slope<<<OVER_STRIPS(n)>>>(n, hx.at, e.at, n, 1, -0.5), slope<<<OVER_STRIPS(n)>>>(n, hy.at, e.at, 1, 1, 0.5);
      curl<<<OVER_STRIPS(n)>>>(n, e.at, hx.at, hy.at);
    };
    TIME(ms, WAIT(for (int s = 0; s < 20; s++) step()));
    report("maxwell", ms, e.checksum());
  }
  if (wanted("tides")) {
    int n = 192;
    Array<double> h(samples<double>(n * n, 1)), u(zeros<double>(n * n)), v(zeros<double>(n * n));
    auto step = [&] {
      shore<<<blocks(n, 128), 128>>>(n, h.at), flow<<<OVER_2D(n)>>>(n, u.at, h.at, 1), flow<<<OVER_2D(n)>>>(n, v.at, h.at, n);
      level<<<OVER_2D(n)>>>(n, h.at, u.at, v.at);
    };
    TIME(ms, WAIT(for (int s = 0; s < 500; s++) step()));
    report("tides", ms, h.checksum());
  }
  if (wanted("inverse")) {
    int n = 1000;
    Array<float> source(samples<float>(n * n, 1)), a(zeros<float>(n * n)), row(zeros<float>(n)), column(zeros<float>(n));
    auto invert = [&] {
      load<<<OVER_STRIPS(n)>>>(n, a.at, source.at);
      for (int k = 0; k < n; k++) pivot<<<blocks(n, 128), 128>>>(n, k, a.at, row.at, column.at), subtract<<<OVER_STRIPS(n)>>>(n, a.at, row.at, column.at);
    };
    TIME(ms, WAIT(invert()));
    auto result = a.fetch();
    for (float &value : result) value = fabsf(value);
    report("inverse", ms, Array<float>(result).checksum());
  }
  if (wanted("chip")) {
    int n = 8192, m = 6000;
    Array<float> u(samples<float>(n * m, 1)), v(zeros<float>(n * m)), power(samples<float>(n * m, 2));
    auto step = [&](float *to, float *from) { warm<<<dim3(blocks(n, 256), blocks(m, 4)), 256>>>(n, m, to, from, power.at); };
    TIME(ms, WAIT(for (int s = 0; s < 40; s++) step(v.at, u.at), step(u.at, v.at)));
    report("chip", ms, u.checksum());
  }
  if (wanted("drift")) {
    int n = 6000, m = 4500;
    Array<double> u(samples<double>(n * m, 1)), v(zeros<double>(n * m));
    auto step = [&](double *to, double *from) { drift<<<dim3(blocks(n, 256), blocks(m, 4)), 256>>>(n, m, to, from); };
    TIME(ms, WAIT(for (int s = 0; s < 32; s++) step(v.at, u.at), step(u.at, v.at)));
    report("drift", ms, u.checksum());
  }
  if (wanted("rod")) {
    int n = 20000003, grid = blocks(n, 1024);
    Array<double> u(samples<double>(n, 1)), v(samples<double>(n, 1));
    TIME(ms, WAIT(for (int s = 0; s < 60; s++) conduct<<<grid, 256>>>(n, v.at, u.at), conduct<<<grid, 256>>>(n, u.at, v.at)));
    report("rod", ms, u.checksum());
  }
  if (wanted("sheet")) {
    int n = 5003;
    Array<double> a(samples<double>(n * n, 1)), next(zeros<double>(n * n)), largest(zeros<double>(1));
    double change;
    auto step = [&] {
      OK(cudaMemsetAsync(largest.at, 0, 8));
      cool<<<OVER_STRIPS(n)>>>(n, next.at, a.at), adopt<<<dim3(blocks(n, 256), blocks(n, 8)), 256>>>(n, n, a.at, next.at, largest.at);
      return (change = fetched(largest.at)) > 1e-9;
    };
    TIME(ms, WAIT(for (int s = 0; s < 70 && step();) s++));
    report("sheet", ms, a.checksum() * (1 + change));
  }
  if (wanted("plate")) {
    int n = 3000, count = n * n;
    auto first = samples<double>(count, 1), second = first;
    Array<double> t(first), old(second);
    auto copy = [&](void *to, void *from) { OK(cudaMemcpy(to, from, count * 8L, cudaMemcpyDefault)); };
    auto run = [&] {
      copy(t.at, first.data());
      for (int step = 0; step < 100; step++) copy(old.at, t.at), cool<<<OVER_STRIPS(n)>>>(n, t.at, old.at), insulate<<<blocks(n, 128), 128>>>(n, t.at);
      copy(first.data(), t.at), copy(second.data(), old.at);
    };
    TIME(ms, WAIT(run()));
    report("plate", ms, t.checksum());
  }
}
