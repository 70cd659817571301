/* Windows: tensors of which each rank has a copy, and can reach the others'. A tensor that is no window has one rank. */
#include "runtime.h"

ts_buffer *ts_create_window(TS_PLACE, int64_t bytes) {
  /* The host's own bytes only give its views their addresses. */
  ts_buffer *const buffer = ts_new_buffer(ts_new_elements(file, line, bytes, 0), TS_UINT8, bytes);
  buffer->window = ts_new_record(file, line, sizeof *buffer->window);
  return buffer;
}

char *ts_copy_on(const ts_buffer *buffer, int64_t device) {
  ts_window *const window = buffer->window;
  int64_t rank = 0;
  while (rank < window->count && window->copies[rank].device < device) rank++;
  if (rank < window->count && window->copies[rank].device == device) return window->copies[rank].data;

  ts_window_copy *const copies = ts_new_record(0, 0, (window->count + 1) * (int64_t)sizeof *copies);
  EACH(at, window->count) copies[at + (at >= rank)] = window->copies[at];
  copies[rank] = (ts_window_copy){.device = device, .data = ts_new_elements(0, 0, buffer->bytes, 0)};
  window->copies = copies;
  window->count++;
  return copies[rank].data;
}

int64_t ts_ranks(const ts_buffer *buffer) { return buffer->window ? buffer->window->count : 1; }

int64_t ts_rank(const ts_buffer *buffer) {
  if (buffer->window) EACH(rank, buffer->window->count) if (buffer->window->copies[rank].data == buffer->data) return rank;
  return 0;
}

void *ts_on_peer(TS_PLACE, const char *name, const ts_buffer *buffer, void *data, int64_t rank) {
  if (rank < 0 || rank >= ts_ranks(buffer))
    ts_fail(file, line, "it reaches rank %lld, and `%s` is shared by %lld", (long long)rank, name, (long long)ts_ranks(buffer));
  return buffer->window ? buffer->window->copies[rank].data + ((char *)data - buffer->data) : data;
}

void ts_notify(int32_t *signal, int64_t value, int adds) {
  if (adds) __atomic_add_fetch(signal, (int32_t)value, __ATOMIC_SEQ_CST);
  else __atomic_store_n(signal, (int32_t)value, __ATOMIC_SEQ_CST);
  /* This wakes whoever waits for it. */
  ts_lock();
  ts_unlock();
}
