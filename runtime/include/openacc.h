/* The OpenACC runtime routines, and PGI's extensions to them. */

#ifndef _OPENACC_H
#define _OPENACC_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum acc_device_t {
  acc_device_none = 0,
  acc_device_default = 1,
  acc_device_host = 2,
  acc_device_not_host = 3,
  acc_device_nvidia = 4,
  acc_device_radeon = 5,
  acc_device_opencl = 9,
  acc_device_current = 10,
  acc_device_emulate = 11,
  acc_device_multicore = 12
} acc_device_t;

typedef enum acc_device_property_t {
  acc_property_memory = 1,
  acc_property_free_memory = 2,
  acc_property_shared_memory_support = 3,
  acc_property_name = 0x10001,
  acc_property_vendor = 0x10002,
  acc_property_driver = 0x10003
} acc_device_property_t;

enum { acc_async_noval = -1, acc_async_sync = -2, acc_async_default = -3 };

/* Devices */

int acc_get_num_devices(acc_device_t);
void acc_set_device_type(acc_device_t);
acc_device_t acc_get_device_type(void);
void acc_set_device_num(int, acc_device_t);
int acc_get_device_num(acc_device_t);
size_t acc_get_property(int, acc_device_t, acc_device_property_t);
const char *acc_get_property_string(int, acc_device_t, acc_device_property_t);
void acc_init(acc_device_t);
void acc_init_device(int, acc_device_t);
void acc_shutdown(acc_device_t);
void acc_shutdown_device(int, acc_device_t);
int acc_on_device(acc_device_t);

/* Queues. The queue that is waited for comes first, then the one that waits, then the device number. */

int acc_async_test(int);
int acc_async_test_device(int, int);
int acc_async_test_all(void);
int acc_async_test_all_device(int);
void acc_wait(int);
void acc_wait_device(int, int);
void acc_wait_async(int, int);
void acc_wait_device_async(int, int, int);
void acc_wait_all(void);
void acc_wait_all_device(int);
void acc_wait_all_async(int);
void acc_wait_all_device_async(int, int);
int acc_wait_any(int, const int *);
int acc_wait_any_device(int, const int *, int);
void acc_async_wait(int);
void acc_async_wait_all(void);
int acc_get_default_async(void);
void acc_set_default_async(int);

/* Data, by its address on the host and its size in bytes */

void *acc_copyin(const void *, size_t);
void *acc_present_or_copyin(const void *, size_t);
void *acc_pcopyin(const void *, size_t);
void acc_copyin_async(const void *, size_t, int);
void *acc_create(const void *, size_t);
void *acc_present_or_create(const void *, size_t);
void *acc_pcreate(const void *, size_t);
void acc_create_async(const void *, size_t, int);
void acc_copyout(void *, size_t);
void acc_copyout_async(void *, size_t, int);
void acc_copyout_finalize(void *, size_t);
void acc_copyout_finalize_async(void *, size_t, int);
void acc_delete(const void *, size_t);
void acc_delete_async(const void *, size_t, int);
void acc_delete_finalize(const void *, size_t);
void acc_delete_finalize_async(const void *, size_t, int);
void acc_update_device(const void *, size_t);
void acc_update_device_async(const void *, size_t, int);
void acc_update_self(void *, size_t);
void acc_update_self_async(void *, size_t, int);
int acc_is_present(const void *, size_t);

/* Pointers, by their own address. The specification says void **; this takes a T ** without a cast. */

void acc_attach(void *);
void acc_attach_async(void *, int);
void acc_detach(void *);
void acc_detach_async(void *, int);
void acc_detach_finalize(void *);
void acc_detach_finalize_async(void *, int);

/* Device memory. A copy's destination comes first. */

void *acc_malloc(size_t);
void acc_free(void *);
void acc_map_data(void *, void *, size_t);
void acc_unmap_data(void *);
void *acc_deviceptr(const void *);
void *acc_hostptr(const void *);
void acc_memcpy_to_device(void *, const void *, size_t);
void acc_memcpy_to_device_async(void *, const void *, size_t, int);
void acc_memcpy_from_device(void *, const void *, size_t);
void acc_memcpy_from_device_async(void *, const void *, size_t, int);
void acc_memcpy_device(void *, const void *, size_t);
void acc_memcpy_device_async(void *, const void *, size_t, int);
void acc_memcpy_d2d(void *, const void *, size_t, int, int);
void acc_memcpy_d2d_async(void *, const void *, size_t, int, int, int);

/* CUDA's handles */

void *acc_get_current_cuda_device(void);
void *acc_get_current_cuda_context(void);
void *acc_get_cuda_stream(int);
int acc_set_cuda_stream(int, void *);

/* PGI's extensions */

void acc_set_device(acc_device_t);
acc_device_t acc_get_device(void);
size_t acc_get_memory(void);
size_t acc_get_free_memory(void);
void acc_clear_freelists(void);
void acc_set_num_cores(int);
int acc_get_num_cores(void);
void acc_present_dump(void);
void acc_present_dump_all(void);
void acc_set_error_routine(void (*)(char *));

unsigned long acc_allocs(void);
unsigned long acc_frees(void);
unsigned long acc_bytesalloc(void);
unsigned long acc_bytesin(void);
unsigned long acc_bytesout(void);
unsigned long acc_copyins(void);
unsigned long acc_copyouts(void);
unsigned long acc_kernels(void);
unsigned long acc_regions(void);

void acc_enable_time(acc_device_t);
void acc_disable_time(acc_device_t);
unsigned long acc_exec_time(acc_device_t);
unsigned long acc_total_time(acc_device_t);

#ifdef __cplusplus
}
#endif

#endif
