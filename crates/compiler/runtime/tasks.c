/* The pool of threads. The entry submits tasks while they run; each block of a ready task goes to the next free thread. */
#include "runtime.h"

#include <pthread.h>

/* The clock of the cycle probes. Their buffer has a fixed size, and a run has any number of slices. */
#define TILESCOPE_COUNTER_POSIX
#define TILESCOPE_CAPACITY 2
#define TILESCOPE_SOURCE ""
#include "probes.h"

#define STACK_BYTES (4 << 20)
#define MOST_RANKS 4096

typedef struct {
  int64_t task, start, end;
} ts_slice;

typedef struct {
  pthread_t thread;
  struct ts_crew *crew;
  TS_LIST(ts_slice) slices;
} ts_worker;

/* It guards the queue, and each task's counts and successors. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, adding = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_came = PTHREAD_COND_INITIALIZER, work_ended = PTHREAD_COND_INITIALIZER;
static ts_task *first_ready, *last_ready;
static int64_t submitted, unfinished, rank = -1;
static int is_over, worker_count;
static ts_worker *workers;

static void make_ready(ts_task *task) {
  *(first_ready ? &last_ready->next_ready : &first_ready) = task;
  last_ready = task;
  pthread_cond_broadcast(&work_came);
}

static void end_blocks(ts_task *task, int64_t count) {
  if ((task->ended += count) < task->blocks) return;
  EACH(at, task->successors.count) if (--task->successors.items[at]->waiting == 0) make_ready(task->successors.items[at]);
  unfinished--;
  pthread_cond_signal(&work_ended);
}

static void *work(void *self) {
  ts_worker *const worker = self;
  pthread_mutex_lock(&lock);
  for (;;) {
    while (!first_ready && !is_over) pthread_cond_wait(&work_came, &lock);
    ts_task *const task = first_ready;
    if (!task) break;
    const int64_t block = task->started, count = task->kernel->blocks_wait ? task->blocks : 1;
    task->started += count;
    if (task->started == task->blocks) first_ready = task->next_ready;
    pthread_mutex_unlock(&lock);
    const int64_t start = (int64_t)tilescope_now();
    ts_run_blocks(worker->crew, task, block, count);
    const int64_t end = (int64_t)tilescope_now();
    TS_APPEND(worker->slices, (ts_slice){task->number, start, end});
    pthread_mutex_lock(&lock);
    end_blocks(task, count);
  }
  pthread_mutex_unlock(&lock);
  return 0;
}

void ts_start_workers(int count) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  workers = ts_resize(0, (worker_count = count) * (int64_t)sizeof *workers);
  EACH(at, count) {
    workers[at] = (ts_worker){.crew = ts_new_crew()};
    ts_require(0, 0, pthread_create(&workers[at].thread, &attributes, work, &workers[at]) == 0, "no more threads can be started (--threads)");
  }
  fprintf(ts_report, "start %lld\n", (long long)tilescope_now());
}

static int argument_in(const ts_use *use) {
  int at = 0;
  while (use->task->arguments[at].buffer != use->buffer) at++;
  return at;
}

static void depend(const ts_use *earlier, const ts_use *later) {
  ts_task *const first = earlier->task, *const second = later->task;
  if (first->successors.count > 0 && first->successors.items[first->successors.count - 1] == second) return;
  ts_account(0, 0, 64);
  pthread_mutex_lock(&lock);
  TS_APPEND(first->successors, second);
  second->waiting += first->ended < first->blocks;
  pthread_mutex_unlock(&lock);
  fprintf(ts_report, "edge %lld %lld %d\n", (long long)first->number, (long long)second->number, argument_in(later));
}

static void report_task(const ts_task *task, int count) {
  /* A worker's warning must not land within a line. */
  flockfile(ts_report);
  fprintf(ts_report, "task %d %lld %lld\n", task->kernel->number, (long long)task->blocks, (long long)rank);
  EACH(at, count) {
    const ts_value *const argument = &task->arguments[at];
    int accesses = 0;
    if (!argument->buffer) continue;
    EACH(use, task->uses.count) accesses |= (task->uses.items[use].buffer == argument->buffer) << task->uses.items[use].access;
    fprintf(ts_report, "argument %lld %lld %d %lld", (long long)at, (long long)argument->buffer->number, accesses,
            (long long)(((char *)argument->data - argument->buffer->data) / argument->width));
    EACH(axis, argument->rank) fprintf(ts_report, " %lld %lld", (long long)argument->valid[axis], (long long)argument->strides[axis]);
    fputc('\n', ts_report);
  }
  funlockfile(ts_report);
}

void ts_submit(TS_PLACE, const ts_kernel *kernel, int64_t blocks, const ts_value *arguments, int count) {
  const int64_t bytes = count * (int64_t)sizeof *arguments;
  if (blocks <= 0) return;
  ts_account(file, line, ts_min(blocks, INT64_MAX >> 8) * (int64_t)sizeof(ts_slice) + 3 * bytes + (int64_t)sizeof(ts_task));
  ts_task *const task = ts_resize(0, sizeof *task);
  /* It waits for its own submission too. */
  *task = (ts_task){kernel, memcpy(ts_resize(0, bytes), arguments, (size_t)bytes), submitted++, blocks, .waiting = 1};
  EACH(block, blocks) EACH(part, kernel->cubes + kernel->lanes) {
    ts_core core = {.block = block, .blocks = blocks, .lane = ts_max(part - kernel->cubes, 0), .is_cube = part < kernel->cubes, .task = task};
    kernel->footprint(&core, arguments);
  }
  report_task(task, count);
  ts_order(task, depend);
  pthread_mutex_lock(&lock);
  unfinished++;
  if (--task->waiting == 0) make_ready(task);
  pthread_mutex_unlock(&lock);
}

void ts_wait(ts_buffer *buffer, ts_access access) {
  buffer->is_written |= access == TS_WRITES;
  pthread_mutex_lock(&lock);
  for (int earlier = TS_WRITES; earlier >= (access == TS_WRITES ? TS_READS : TS_WRITES); earlier--)
    EACH(at, buffer->uses[earlier].count) {
      const ts_task *const task = buffer->uses[earlier].items[at].task;
      while (task->ended < task->blocks) pthread_cond_wait(&work_ended, &lock);
    }
  pthread_mutex_unlock(&lock);
}

void ts_choose_rank(TS_PLACE, int64_t chosen) {
  ts_require(file, line, chosen >= 0 && chosen < MOST_RANKS, "a device's number is from 0 to 4095");
  rank = chosen;
}

void ts_begin_atomic(void) { pthread_mutex_lock(&adding); }
void ts_end_atomic(void) { pthread_mutex_unlock(&adding); }

void ts_finish_tasks(void) {
  pthread_mutex_lock(&lock);
  while (unfinished > 0) pthread_cond_wait(&work_ended, &lock);
  is_over = 1;
  pthread_cond_broadcast(&work_came);
  pthread_mutex_unlock(&lock);
  fprintf(ts_report, "end %lld\n", (long long)tilescope_now());
  EACH(thread, worker_count) {
    pthread_join(workers[thread].thread, 0);
    EACH(at, workers[thread].slices.count) {
      const ts_slice slice = workers[thread].slices.items[at];
      fprintf(ts_report, "slice %lld %lld %lld %lld\n", (long long)thread, (long long)slice.task, (long long)slice.start, (long long)slice.end);
    }
  }
}
