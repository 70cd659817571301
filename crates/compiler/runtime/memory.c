/* The memory of one call: its tensors, and the records of its tasks. */
#include "runtime.h"

#include <sys/mman.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#define ALIGNMENT 64
#define HUGE_PAGE (2 << 20)
#define CHUNK_BYTES (1 << 20)

#define TS_NAME(name) #name,
static const char *const type_names[] = {TS_TYPES(TS_NAME)};

static int64_t most_bytes, held_bytes;
static TS_LIST(void *) chunks, tensors;
static TS_LIST(ts_buffer *) buffers;
static char *chunk;
static int64_t left_in_chunk;

const char *ts_type_name(ts_type type) { return type_names[type]; }

void *ts_resize(void *block, int64_t bytes) {
  void *const resized = realloc(block, (size_t)ts_max(bytes, 1));
  ts_require(0, 0, resized != 0, "this machine has no more memory");
  return resized;
}

void ts_account(TS_PLACE, int64_t bytes) {
  if (bytes > most_bytes || __atomic_add_fetch(&held_bytes, bytes, __ATOMIC_RELAXED) > most_bytes)
    ts_fail(file, line, "it needs more than %lld bytes of memory (--max-memory)", (long long)most_bytes);
}

void ts_reset_memory(int64_t limit) {
#ifdef __GLIBC__
  /* Pages that the system takes back cost the next call a fault each. */
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
#endif
  EACH(at, chunks.count) free(chunks.items[at]);
  chunks.count = buffers.count = left_in_chunk = held_bytes = 0;
  most_bytes = limit;
}

void *ts_new_record(TS_PLACE, int64_t bytes) {
  bytes = (bytes + 16) & -16;
  ts_account(file, line, bytes);
  if (bytes > left_in_chunk) {
    left_in_chunk = ts_max(bytes, CHUNK_BYTES);
    chunk = ts_resize(0, left_in_chunk);
    TS_APPEND(chunks, chunk);
  }
  char *const record = chunk;
  chunk += bytes, left_in_chunk -= bytes;
  return memset(record, 0, (size_t)bytes);
}

char *ts_new_elements(TS_PLACE, int64_t bytes, int filling) {
  const int is_large = bytes >= 2 * HUGE_PAGE;
  void *data = 0;
  ts_account(file, line, bytes);
  ts_require(0, 0, posix_memalign(&data, is_large ? HUGE_PAGE : ALIGNMENT, (size_t)ts_max(bytes, 1)) == 0, "this machine has no more memory");
#ifdef MADV_HUGEPAGE
  if (is_large) madvise(data, (size_t)bytes, MADV_HUGEPAGE);
#endif
  TS_APPEND(tensors, data);
  return memset(data, filling, (size_t)bytes);
}

void ts_free_tensors(void) {
  EACH(at, tensors.count) free(tensors.items[at]);
  tensors.count = 0;
}

ts_buffer *ts_new_buffer(char *data, ts_type type, int64_t bytes) {
  ts_buffer *const buffer = ts_new_record(0, 0, sizeof *buffer);
  *buffer = (ts_buffer){.data = data, .number = buffers.count, .bytes = bytes, .type = type, .origin = buffer};
  TS_APPEND(buffers, buffer);
  return buffer;
}

/* Its content is undefined, which all bits set show as NaN. */
ts_buffer *ts_create(TS_PLACE, ts_type type, int count, const int64_t *factors) {
  int64_t bytes = 1;
  EACH(at, count) if (__builtin_mul_overflow(bytes, factors[at], &bytes)) bytes = INT64_MAX;
  return ts_new_buffer(ts_new_elements(file, line, bytes, 0xFF), type, bytes);
}

void *ts_data(ts_buffer *buffer) { return buffer->data; }

void ts_report_buffers(void) {
  EACH(at, buffers.count) printf("tensor %s %lld\n", type_names[buffers.items[at]->type], (long long)buffers.items[at]->bytes);
}
