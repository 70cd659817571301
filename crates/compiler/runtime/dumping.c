/* Saves the tensors of each task, before its first block starts and after its last has ended, as the device's runtime
 * does for an argument dump. The pool's lock is held meanwhile. */
#include "runtime.h"

/* As on the device, a larger tensor is not saved. Otherwise each task would save a whole model's weights. */
#define MOST_BYTES (64 << 20)

typedef struct {
  int64_t task, position, is_after, offset, bytes;
} ts_dumped;

static FILE *file;
static int64_t written;
static TS_LIST(ts_dumped) dumped;

void ts_start_dump(const char *path) {
  dumped.count = written = 0;
  if (!path) return;
  file = fopen(path, "wb");
  ts_require(0, 0, file != 0, "the file for the argument dump cannot be made");
}

void ts_finish_dump(void) {
  if (file) ts_require(0, 0, fclose(file) == 0, "the argument dump cannot be written");
  file = 0;
}

/* Gives -1 for a tensor that is too large. */
static int64_t save(const ts_value *tensor) {
  ts_value valid = *tensor, packed;
  memcpy(valid.shape, valid.valid, sizeof valid.shape);
  const int64_t bytes = ts_pack(&packed, &valid);
  if (bytes > MOST_BYTES) return -1;
  packed.data = ts_resize(0, bytes);
  if (bytes > 0) ts_copy(&packed, &valid, packed.valid);
  ts_require(0, 0, (int64_t)fwrite(packed.data, 1, (size_t)bytes, file) == bytes, "the argument dump cannot be written");
  free(packed.data);
  return bytes;
}

void ts_dump_arguments(const ts_task *task, int is_after) {
  if (file) EACH(position, task->argument_count) {
    const ts_value *const argument = &task->arguments[position];
    if (!argument->buffer) continue;
    const int accesses = ts_accesses(task, argument->buffer), only_writes = 1 << TS_WRITES;
    if (is_after ? !(accesses & only_writes) : accesses == only_writes) continue;
    const int64_t bytes = save(argument);
    TS_APPEND(dumped, (ts_dumped){task->number, position, is_after, written, bytes});
    written += ts_max(bytes, 0);
  }
}

void ts_report_dump(void) {
  EACH(at, dumped.count) {
    const ts_dumped record = dumped.items[at];
    printf("dumped %lld %lld %lld %lld %lld\n", (long long)record.task, (long long)record.position, (long long)record.is_after,
           (long long)record.offset, (long long)record.bytes);
  }
}

int ts_has_dump(void) { return dumped.count > 0; }
