/* The program that runs a kernel, any number of times:  PROGRAM THREADS MOST_BYTES MOST_TRIPS SHARED_FILE
 *
 * Each request on standard input starts with a letter:
 *
 *   c  A call. For each parameter follow 8 bytes: its offset in the shared file, or -1 and then its own bytes.
 *      The reply has the warnings, the outputs that are not in the shared file, and what the entry returned.
 *   d  A call that dumps its tasks' arguments. First follow 8 bytes with the length of a file's path, and that path.
 *   t  The trace of the last call: a line for each tensor, task, edge, slice and dumped argument.
 *
 * A reply ends with the line `done`. When standard input closes, the caller has gone, and the program ends at once. */
#include "runtime.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
  int position;
  ts_type type;
  ts_value tensor;
} ts_result;

/* Where a parameter lay in the last call. Mapping it again would cost a fault for each page. */
typedef struct {
  int64_t offset;
  char *pages;
  size_t length;
} ts_mapping;

int64_t ts_most_trips;
static int shared_file;
static ts_mapping *mappings;
static TS_LIST(ts_result) results;

void ts_return(int position, ts_type type, const ts_value *tensor) {
  if (tensor->buffer->number >= ts_parameter_count) TS_APPEND(results, (ts_result){position, type, *tensor});
}

static void report_result(const ts_result *result) {
  ts_value packed;
  const int64_t bytes = ts_pack(&packed, &result->tensor);
  packed.data = ts_new_elements(0, 0, bytes, 0xFF);
  ts_copy(&packed, &result->tensor, packed.valid);
  printf("result %lld %d %s", (long long)bytes, result->position, ts_type_name(result->type));
  EACH(axis, packed.rank) printf(" %lld", (long long)packed.shape[axis]);
  putchar('\n');
  fwrite(packed.data, 1, (size_t)bytes, stdout);
}

static void read_exactly(void *into, int64_t bytes) {
  ts_require(0, 0, (int64_t)fread(into, 1, (size_t)bytes, stdin) == bytes, "an argument is cut off");
}

static char *mapped(ts_mapping *mapping, int64_t offset, int64_t bytes) {
  const int64_t skipped = offset % sysconf(_SC_PAGESIZE);
  if (!mapping->pages || mapping->offset != offset) {
    if (mapping->pages) munmap(mapping->pages, mapping->length);
    mapping->length = (size_t)ts_max(skipped + bytes, 1);
    mapping->pages = mmap(0, mapping->length, PROT_READ | PROT_WRITE, MAP_SHARED, shared_file, offset - skipped);
    ts_require(0, 0, mapping->pages != MAP_FAILED, "an argument cannot be mapped");
  }
  return mapping->pages + skipped;
}

static ts_value read_argument(int position) {
  const ts_parameter *const parameter = &ts_parameters[position];
  int64_t offset;
  char *data;
  read_exactly(&offset, sizeof offset);
  if (offset < 0) {
    data = ts_new_elements(0, 0, parameter->bytes, 0);
    read_exactly(data, parameter->bytes);
  } else {
    data = mapped(&mappings[position], offset, parameter->bytes);
  }
  mappings[position].offset = offset;
  return (ts_value){.buffer = ts_new_buffer(data, parameter->type, parameter->bytes), .data = data};
}

static void start_dump(void) {
  int64_t length;
  read_exactly(&length, sizeof length);
  char *const path = memset(ts_resize(0, length + 1), 0, (size_t)length + 1);
  read_exactly(path, length);
  ts_start_dump(path);
  free(path);
}

static void call(int64_t most_bytes) {
  ts_reset_memory(most_bytes);
  ts_forget_tasks();
  ts_forget_slices();
  ts_choose_rank(0, 0, -1);
  results.count = 0;
  ts_value *const arguments = ts_new_record(0, 0, ts_parameter_count * (int64_t)sizeof *arguments);
  EACH(at, ts_parameter_count) arguments[at] = read_argument((int)at);

  const int64_t start = ts_now();
  ts_orchestrate(arguments);
  ts_finish_tasks();
  /* The worker that ended the last task may still hold the lock. */
  ts_lock();
  ts_unlock();
  ts_finish_dump();
  printf("ran %lld %lld\n", (long long)ts_task_count(), (long long)(ts_now() - start));

  ts_report_warnings();
  EACH(at, ts_parameter_count) {
    const ts_buffer *const buffer = arguments[at].buffer;
    if (mappings[at].offset >= 0 || !(buffer->is_written || ts_parameters[at].is_output)) continue;
    printf("output %lld %lld\n", (long long)buffer->bytes, (long long)at);
    fwrite(buffer->data, 1, (size_t)buffer->bytes, stdout);
  }
  EACH(at, results.count) report_result(&results.items[at]);
}

static void *end_with_caller(void *unused) {
  struct pollfd input = {.fd = STDIN_FILENO, .events = POLLHUP};
  (void)unused;
  while (poll(&input, 1, -1) <= 0) continue;
  _exit(1);
}

int main(int count, char **options) {
  /* A terminal sends these to the caller too, which then ends this program. */
  signal(SIGINT, SIG_IGN);
  signal(SIGHUP, SIG_IGN);
  ts_require(0, 0, count == 5, "usage: PROGRAM THREADS MOST_BYTES MOST_TRIPS SHARED_FILE");
  ts_most_trips = atoll(options[3]);
  shared_file = atoi(options[4]);
  mappings = ts_resize(0, ts_parameter_count * (int64_t)sizeof *mappings);
  EACH(at, ts_parameter_count) mappings[at] = (ts_mapping){0};

  pthread_t watcher;
  ts_require(0, 0, pthread_create(&watcher, 0, end_with_caller, 0) == 0, "this machine has no more threads");
  ts_start_workers(atoi(options[1]), (ts_duties){ts_new_crew, ts_run_blocks, ts_end_task});
  /* This tells the caller that the program has started. */
  puts("done");
  fflush(stdout);
  for (int request; (request = getchar()) != EOF;) {
    if (request == 'c' || request == 'd') {
      if (request == 'd') start_dump();
      else ts_start_dump(0);
      call(atoll(options[2]));
    } else {
      ts_report_buffers();
      ts_report_tasks();
      ts_report_slices();
      ts_report_dump();
    }
    puts("done");
    fflush(stdout);
    ts_free_tensors();
  }
  return 0;
}
