// A tool sees a region's events in order, and an error before the program ends.
//@ targets: nvidia emulate opencl
//@ exit: 42
#include "check.h"
#include <acc_prof.h>
#include <string.h>
#include <unistd.h>

static int events[64], count;
static double a[33];

static void note(acc_prof_info *where, acc_event_info *event, acc_api_info *api) {
  events[count++] = event->event_type;
  CHECK(where->line_no == 37 && !strcmp(where->func_name, "main") && api->device_type == acc_get_device_type());
  if (event->event_type == acc_ev_enqueue_upload_start) {
    CHECK(event->data_event.host_ptr == a && event->data_event.bytes == sizeof a);
    event->data_event.tool_info = a;
  }
  if (event->event_type == acc_ev_enqueue_upload_end) CHECK(event->data_event.tool_info == a);
  if (event->event_type == acc_ev_enqueue_launch_start) CHECK_EQUAL(event->launch_event.vector_length, 64);
}

static void failed(acc_prof_info *where, acc_event_info *event, acc_api_info *api) {
  CHECK(event->error_event.error_code == acc_error_not_present && !acc_is_present(a, 1));
  CHECK(strstr(event->error_event.error_message, "update host"));
  _exit(42);
}

int main(void) {
  static const int expected[] = {acc_ev_compute_construct_start, acc_ev_create, acc_ev_enqueue_upload_start,
                                 acc_ev_enqueue_upload_end, acc_ev_enqueue_launch_start, acc_ev_enqueue_download_end,
                                 acc_ev_delete, acc_ev_compute_construct_end};
  for (int e = 0; e < 8; e++) acc_prof_register(expected[e], note, acc_reg);
  acc_callback_register(acc_ev_error, failed, acc_reg);
  for (int round = 0; round < 2; round++) {
    // The second round is not seen.
#pragma acc parallel loop gang vector vector_length(64) copy(a)
    for (int i = 0; i < 33; i++) a[i] += i;
    acc_prof_unregister(acc_ev_none, NULL, acc_toggle);
  }
  CHECK(count == 8 && !memcmp(events, expected, sizeof expected));
  acc_prof_register(acc_ev_none, NULL, acc_toggle);
#pragma acc update self(a)
}
