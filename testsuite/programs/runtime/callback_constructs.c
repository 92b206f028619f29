// A tool is told which construct an event belongs to, and of each start and shutdown of a device.
#include "check.h"
#include <acc_prof.h>

static acc_construct_t parent;
static int starts, shutdowns, a[7];

static void note(acc_prof_info *where, acc_event_info *event, acc_api_info *api) {
  parent = event->other_event.parent_construct;
  starts += event->event_type == acc_ev_device_init_end;
  shutdowns += event->event_type == acc_ev_device_shutdown_end;
}

static void declares(void) {
#pragma acc declare copy(a)
  if (acc_get_device_type() != acc_device_host) CHECK_EQUAL(parent, acc_construct_declare);
}

int main(void) {
  acc_event_t events[] = {acc_ev_device_init_end, acc_ev_device_shutdown_end, acc_ev_compute_construct_end,
                          acc_ev_enqueue_upload_end};
  for (int e = 0; e < 4; e++) acc_prof_register(events[e], note, acc_reg);
  for (int round = 1; round <= 2; round++) {
    acc_init(acc_get_device_type());
    CHECK(starts == round && shutdowns == round - 1);
#pragma acc kernels
    a[0]++;
    CHECK_EQUAL(parent, acc_construct_kernels);
#pragma acc serial
    a[1]++;
    CHECK_EQUAL(parent, acc_construct_serial);
#pragma acc parallel num_gangs(1)
    a[2]++;
    CHECK_EQUAL(parent, acc_construct_parallel);
    declares();
    acc_shutdown(acc_get_device_type());
  }
}
