/* The memory of one call: its tensors, and the records of its tasks. */
#include "runtime.h"

#include <sys/mman.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#define ALIGNMENT 64
#define CHUNK_BYTES (1 << 20)
/* Models size their tensors for the longest sequence, and touch a small part. From this size on, only that part is paid for. */
#define SPARSE_BYTES (32 << 20)
#define PATTERN_BYTES (2 << 20)

#define TS_NAME(name) #name,
static const char *const type_names[] = {TS_TYPES(TS_NAME)};

static int64_t most_bytes, held_bytes;
static TS_LIST(void *) chunks, tensors;
typedef struct { char *pages; size_t length; } ts_sparse;
static TS_LIST(ts_sparse) sparse_tensors;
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

/* A file in memory with all bits set, or -1. */
static int undefined_pattern(void) {
  static int file = -1;
#ifdef __linux__
  if (file >= 0) return file;
  char *const pattern = memset(ts_resize(0, PATTERN_BYTES), 0xFF, PATTERN_BYTES);
  file = memfd_create("undefined", 0);
  ts_require(0, 0, file < 0 || write(file, pattern, PATTERN_BYTES) == PATTERN_BYTES, "this machine has no more memory");
  free(pattern);
#endif
  return file;
}

/* The system copies a page of the pattern when it is first written. */
static char *sparse_elements(int64_t bytes, int is_undefined) {
  const int64_t patterns = (bytes + PATTERN_BYTES - 1) / PATTERN_BYTES;
  const int access = PROT_READ | PROT_WRITE;
  ts_sparse sparse = {.length = (size_t)(patterns * PATTERN_BYTES)};
  sparse.pages = mmap(0, sparse.length, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ts_require(0, 0, sparse.pages != MAP_FAILED, "this machine has no more memory");
  TS_APPEND(sparse_tensors, sparse);
  if (is_undefined) EACH(at, patterns) {
    void *const mapped = mmap(sparse.pages + at * PATTERN_BYTES, PATTERN_BYTES, access, MAP_PRIVATE | MAP_FIXED, undefined_pattern(), 0);
    ts_require(0, 0, mapped != MAP_FAILED, "this machine has no more memory");
  }
  return sparse.pages;
}

char *ts_new_elements(TS_PLACE, int64_t bytes, int filling) {
  void *data = 0;
  ts_account(file, line, bytes);
  if (bytes >= SPARSE_BYTES && (filling == 0 || undefined_pattern() >= 0)) return sparse_elements(bytes, filling != 0);
  ts_require(0, 0, posix_memalign(&data, ALIGNMENT, (size_t)ts_max(bytes, 1)) == 0, "this machine has no more memory");
  TS_APPEND(tensors, data);
  return memset(data, filling, (size_t)bytes);
}

void ts_free_tensors(void) {
  EACH(at, tensors.count) free(tensors.items[at]);
  EACH(at, sparse_tensors.count) munmap(sparse_tensors.items[at].pages, sparse_tensors.items[at].length);
  tensors.count = sparse_tensors.count = 0;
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
