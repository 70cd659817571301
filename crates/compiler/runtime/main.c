/* The program that runs a kernel:  PROGRAM THREADS MOST_BYTES MOST_TRIPS
 * Standard input holds the bytes of each argument in turn. Standard output gets a line for each task, edge and slice,
 * and then each result as a line and its bytes. A failure is a line on standard error, and the exit status 3.
 * The caller keeps standard input open. When it closes, the caller has gone, and the program ends at once. */
#include "runtime.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

#define ALIGNMENT 64
#define TS_NAME(name) #name,
static const char *const type_names[] = {TS_TYPES(TS_NAME)};

FILE *ts_report;
int64_t ts_most_trips;
static int64_t most_bytes, held_bytes, buffers;
static int parameters;
static pthread_mutex_t failing = PTHREAD_MUTEX_INITIALIZER;

typedef struct {
  int position;
  ts_type type;
  ts_value tensor;
} ts_result;
static TS_LIST(ts_result) results;

void ts_fail(TS_PLACE, const char *format, ...) {
  va_list details;
  pthread_mutex_lock(&failing);
  if (file) fprintf(stderr, "%s:%d: ", file, line);
  va_start(details, format);
  vfprintf(stderr, format, details);
  va_end(details);
  _exit(3);
}

#define OVERRUN "reaches indices %lld to %lld on axis %d of `%s`, which has %lld"

void ts_fail_outside(TS_PLACE, const char *name, int axis, int64_t start, int64_t length, int64_t extent) {
  ts_fail(file, line, "it " OVERRUN, (long long)start, (long long)(start + ts_max(length, 1) - 1), axis, name, (long long)extent);
}

/* It is reported as the line `warning BYTES LINE`, and then the file's name, a zero byte and the message. */
static __attribute__((format(printf, 3, 4))) void warn(TS_PLACE, const char *format, ...) {
  char message[512];
  va_list details;
  va_start(details, format);
  vsnprintf(message, sizeof message, format, details);
  va_end(details);
  fprintf(ts_report, "warning %zu %d\n%s%c%s", strlen(file) + 1 + strlen(message), line, file, 0, message);
}

void ts_warn_of_overrun(TS_PLACE, const char *name, int axis, int64_t start, int64_t length, int64_t extent) {
  warn(file, line, "It " OVERRUN ". What it reads there is undefined.", (long long)start, (long long)(start + length - 1), axis, name, (long long)extent);
}

void ts_warn_of_start(TS_PLACE, const char *name, int axis, int64_t start) {
  warn(file, line, "It starts at %lld on axis %d of `%s`, and the device starts at 0 instead.", (long long)start, axis, name);
}

void ts_warn_of_index(TS_PLACE) {
  warn(file, line, "An index lies outside what it selects from, so an element of the result is undefined.");
}

void *ts_resize(void *block, int64_t bytes) {
  void *const resized = realloc(block, (size_t)ts_max(bytes, 1));
  ts_require(0, 0, resized != 0, "this machine has no more memory");
  return resized;
}

void ts_account(TS_PLACE, int64_t bytes) {
  if (bytes > most_bytes || __atomic_add_fetch(&held_bytes, bytes, __ATOMIC_RELAXED) > most_bytes)
    ts_fail(file, line, "it needs more than %lld bytes of memory (--max-memory)", (long long)most_bytes);
}

/* Its content is undefined, which all bits set show as NaN. */
ts_buffer *ts_create(TS_PLACE, ts_type type, int count, const int64_t *factors) {
  int64_t bytes = 1;
  EACH(at, count) if (__builtin_mul_overflow(bytes, factors[at], &bytes)) bytes = INT64_MAX;
  ts_account(file, line, bytes);
  ts_account(file, line, sizeof(ts_buffer) + ALIGNMENT);
  char *const room = ts_resize(0, bytes + ALIGNMENT), *const data = room + (-(uintptr_t)room & (ALIGNMENT - 1));
  ts_buffer *const buffer = ts_resize(0, sizeof *buffer);
  *buffer = (ts_buffer){.data = memset(data, 0xFF, (size_t)bytes), .number = buffers++, .bytes = bytes, .type = type};
  fprintf(ts_report, "tensor %lld %s %lld\n", (long long)buffer->number, type_names[type], (long long)bytes);
  return buffer;
}

void *ts_data(ts_buffer *buffer) { return buffer->data; }

static void copy_axis(char *to, const char *from, const ts_value *sides[2], const int64_t *extents, int64_t axis) {
  const int64_t width = sides[0]->width, rank = sides[0]->rank;
  if (axis == rank)
    memcpy(to, from, (size_t)width);
  else if (axis == rank - 1 && sides[0]->strides[axis] == 1 && sides[1]->strides[axis] == 1)
    memcpy(to, from, (size_t)(extents[axis] * width));
  else
    EACH(at, extents[axis])
      copy_axis(to + at * sides[0]->strides[axis] * width, from + at * sides[1]->strides[axis] * width, sides, extents, axis + 1);
}

void ts_copy(const ts_value *to, const ts_value *from, const int64_t *extents) {
  copy_axis(to->data, from->data, (const ts_value *[]){to, from}, extents, 0);
}

int64_t ts_pack(ts_value *packed, const ts_value *like, void *data) {
  int64_t count = 1;
  *packed = *like;
  packed->data = data;
  for (int64_t axis = like->rank; axis-- > 0; count *= like->shape[axis]) packed->strides[axis] = count;
  return count * like->width;
}

void ts_return(int position, ts_type type, const ts_value *tensor) {
  if (tensor->buffer->number >= parameters) TS_APPEND(results, (ts_result){position, type, *tensor});
}

static void write_result(const ts_result *result) {
  ts_value packed;
  const int64_t bytes = ts_pack(&packed, &result->tensor, 0);
  ts_account(0, 0, bytes);
  packed.data = memset(ts_resize(0, bytes), 0xFF, (size_t)bytes);
  ts_copy(&packed, &result->tensor, packed.valid);
  fprintf(ts_report, "result %lld %d %s", (long long)bytes, result->position, type_names[result->type]);
  EACH(axis, packed.rank) fprintf(ts_report, " %lld", (long long)packed.shape[axis]);
  fputc('\n', ts_report);
  fwrite(packed.data, 1, (size_t)bytes, ts_report);
}

static void *end_with_caller(void *unused) {
  char byte;
  (void)unused;
  while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR) continue;
  _exit(1);
}

int main(int count, char **options) {
  /* A terminal sends these to the caller too, which then ends this program. */
  signal(SIGINT, SIG_IGN);
  signal(SIGHUP, SIG_IGN);
  ts_require(0, 0, count == 4, "usage: PROGRAM THREADS MOST_BYTES MOST_TRIPS");
  most_bytes = atoll(options[2]);
  ts_most_trips = atoll(options[3]);
  /* The report waits in memory, so that a slow reader does not show in the times. */
  char *report;
  size_t report_bytes;
  ts_report = open_memstream(&report, &report_bytes);
  while (ts_parameters[parameters].name) parameters++;
  ts_value *const arguments = ts_resize(0, parameters * (int64_t)sizeof *arguments);
  EACH(at, parameters) {
    ts_buffer *const buffer = ts_create(0, 0, ts_parameters[at].type, 1, &ts_parameters[at].bytes);
    ts_require(0, 0, (int64_t)fread(buffer->data, 1, (size_t)buffer->bytes, stdin) == buffer->bytes, "an argument is cut off");
    arguments[at] = (ts_value){.buffer = buffer, .data = buffer->data};
  }
  pthread_t watcher;
  ts_require(0, 0, pthread_create(&watcher, 0, end_with_caller, 0) == 0, "this machine has no more threads");
  ts_start_workers(atoi(options[1]));
  ts_orchestrate(arguments);
  ts_finish_tasks();
  fclose(ts_report);
  fwrite(report, 1, report_bytes, ts_report = stdout);
  EACH(at, parameters) {
    const ts_buffer *const buffer = arguments[at].buffer;
    if (!buffer->is_written && !ts_parameters[at].is_output) continue;
    fprintf(ts_report, "output %lld %lld\n", (long long)buffer->bytes, (long long)at);
    fwrite(buffer->data, 1, (size_t)buffer->bytes, ts_report);
  }
  EACH(at, results.count) write_result(&results.items[at]);
  return fflush(stdout) != 0;
}
