/* The pool of threads. Each block of a ready task goes to the next free one. A block that waits for another rank keeps
 * its thread, and a further thread takes its place, so there is a deadlock exactly when no thread has anything to do. */
#include "runtime.h"

#include <pthread.h>
#include <time.h>

/* The clock of the cycle probes. Their buffer has a fixed size, and a run has any number of slices. */
#define TILESCOPE_COUNTER_POSIX
#define TILESCOPE_CAPACITY 2
#define TILESCOPE_SOURCE ""
#include "probes.h"

#define NAP_NANOSECONDS 100000
#define LOCK_ATTEMPTS 1000
/* A block that takes less is tiny: to hand it from one core to another costs as much as to run it. */
#define TINY_NANOSECONDS 1000
#define TINY_STREAK 16

typedef struct {
  struct ts_crew *crew;
  TS_LIST(ts_slice) slices;
  /* How many it has run in a row. */
  int64_t tiny_blocks;
} ts_worker;

typedef struct ts_waiter {
  ts_condition condition;
  int is_woken;
  pthread_cond_t woken;
  struct ts_waiter *next;
} ts_waiter;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, adding = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_came = PTHREAD_COND_INITIALIZER;
static ts_task *first_ready, *last_ready;
static TS_LIST(ts_worker *) workers;
static ts_waiter *waiters;
static ts_duties duties;
int64_t ts_unfinished;
/* A worker is busy with a block, is idle, or is among the waiters. */
static int most_busy, busy, idle, is_entry_waiting;
/* These idle workers will soon look for work by themselves. */
static int napping;

static void *work(void *self);

/* The lock is held for far less time than a thread takes to sleep and wake. */
void ts_lock(void) {
  EACH(attempt, LOCK_ATTEMPTS) if (pthread_mutex_trylock(&lock) == 0) return;
  pthread_mutex_lock(&lock);
}

static void add_worker(void) {
  ts_worker *const worker = ts_resize(0, sizeof *worker);
  pthread_attr_t attributes;
  pthread_t thread;
  *worker = (ts_worker){.crew = duties.new_crew()};
  TS_APPEND(workers, worker);
  idle++;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  ts_require(0, 0, pthread_create(&thread, &attributes, work, worker) == 0, "no more threads can be started (--threads)");
}

void ts_start_workers(int count, ts_duties given) {
  duties = given;
  pthread_mutex_lock(&lock);
  most_busy = count;
  EACH(at, count) add_worker();
  pthread_mutex_unlock(&lock);
}

static void wake_waiters(void) {
  for (ts_waiter **link = &waiters; *link;) {
    ts_waiter *const waiter = *link;
    if (!waiter->condition.holds(waiter->condition.subject)) {
      link = &waiter->next;
      continue;
    }
    *link = waiter->next;
    if (waiter->condition.give_up) busy++;
    else is_entry_waiting = 0;
    waiter->is_woken = 1;
    pthread_cond_signal(&waiter->woken);
  }
  if (busy > 0 || first_ready || !is_entry_waiting) return;
  /* The lowest rank is named, so that the message does not depend on which came first. */
  const ts_condition *stuck = 0;
  for (const ts_waiter *waiter = waiters; waiter; waiter = waiter->next)
    if (waiter->condition.give_up && (!stuck || waiter->condition.rank < stuck->rank)) stuck = &waiter->condition;
  if (stuck) stuck->give_up(stuck->subject);
}

static int has_work(void) { return first_ready && busy < most_busy; }

/* The worker that takes the work offers what is left to the next. */
static void offer_work(void) {
  if (!has_work() || napping > 0) return;
  if (idle == 0) add_worker();
  pthread_cond_signal(&work_came);
}

void ts_unlock(void) {
  wake_waiters();
  offer_work();
  pthread_mutex_unlock(&lock);
}

void ts_make_ready(ts_task *task) {
  *(first_ready ? &last_ready->next_ready : &first_ready) = task;
  last_ready = task;
}

void ts_block_until(ts_condition condition) {
  ts_waiter waiter = {.condition = condition, .woken = PTHREAD_COND_INITIALIZER}, **link = &waiters;
  pthread_mutex_lock(&lock);
  while (*link) link = &(*link)->next;
  *link = &waiter;
  if (condition.give_up) busy--;
  else is_entry_waiting = 1;
  if (!condition.give_up && napping > 0) pthread_cond_broadcast(&work_came);
  wake_waiters();
  offer_work();
  while (!waiter.is_woken) pthread_cond_wait(&waiter.woken, &lock);
  pthread_mutex_unlock(&lock);
  pthread_cond_destroy(&waiter.woken);
}

static void nap(void) {
  struct timespec end;
  clock_gettime(CLOCK_REALTIME, &end);
  end.tv_nsec += NAP_NANOSECONDS;
  end.tv_sec += end.tv_nsec / 1000000000;
  end.tv_nsec %= 1000000000;
  napping++;
  pthread_cond_timedwait(&work_came, &lock, &end);
  napping--;
}

static void await_work(ts_worker *worker) {
  /* Waking a thread costs more than a small task does. So while the entry submits tasks, some are left to gather. */
  const int lets_gather = !has_work() && !is_entry_waiting;
  /* Two threads that share the lock for tiny tasks are slower than one. */
  const int gives_way = worker->tiny_blocks >= TINY_STREAK && (busy > 0 || !is_entry_waiting);
  if (lets_gather || gives_way) {
    worker->tiny_blocks = 0;
    nap();
  }
  while (!has_work()) pthread_cond_wait(&work_came, &lock);
}

static void *work(void *self) {
  ts_worker *const worker = self;
  pthread_mutex_lock(&lock);
  for (;;) {
    await_work(worker);
    ts_task *const task = first_ready;
    const int64_t block = task->started, count = task->kernel->blocks_wait ? task->blocks : 1;
    if (block == 0) ts_dump_arguments(task, 0);
    task->started += count;
    if (task->started == task->blocks) first_ready = task->next_ready;
    idle--, busy++;
    offer_work();
    pthread_mutex_unlock(&lock);

    const int64_t start = ts_now();
    duties.run_blocks(worker->crew, task, block, count);
    const int64_t end = ts_now();
    TS_APPEND(worker->slices, (ts_slice){task->number, start, end});
    worker->tiny_blocks = end - start < TINY_NANOSECONDS ? worker->tiny_blocks + 1 : 0;

    ts_lock();
    idle++, busy--;
    task->ended += count;
    if (task->ended == task->blocks) duties.end_task(task);
    wake_waiters();
  }
  return 0;
}

int64_t ts_now(void) { return (int64_t)tilescope_now(); }

void ts_begin_atomic(void) { pthread_mutex_lock(&adding); }

void ts_end_atomic(void) { pthread_mutex_unlock(&adding); }

void ts_forget_slices(void) {
  EACH(thread, workers.count) workers.items[thread]->slices.count = 0;
}

void ts_report_slices(void) {
  printf("threads %lld\n", (long long)workers.count);
  EACH(thread, workers.count) EACH(at, workers.items[thread]->slices.count) {
    const ts_slice slice = workers.items[thread]->slices.items[at];
    printf("slice %lld %lld %lld %lld\n", (long long)thread, (long long)slice.task, (long long)slice.start, (long long)slice.end);
  }
}
