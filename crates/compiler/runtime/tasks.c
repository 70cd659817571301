/* The task graph. The entry submits tasks while earlier ones run. */
#include "runtime.h"

static ts_task *first_submitted, *last_submitted;
static int64_t submitted;
/* Those of the task that is being submitted: one for each buffer and access. */
static TS_LIST(ts_use) uses;

void ts_forget_tasks(void) {
  first_submitted = 0;
  submitted = 0;
}

int64_t ts_task_count(void) { return submitted; }

static void add_use(const ts_use *use) {
  EACH(at, uses.count) {
    ts_use *const known = &uses.items[at];
    if (known->buffer != use->buffer || known->access != use->access) continue;
    ts_widen(&known->region, &use->region);
    return;
  }
  TS_APPEND(uses, *use);
}

void ts_touch(ts_access access, const ts_value *tensor, const int64_t *offset, const int64_t *extents) {
  ts_use use = {.buffer = tensor->buffer, .access = access};
  if (ts_region_of(&use.region, tensor, offset, extents)) add_use(&use);
}

static void find_uses(TS_PLACE, const ts_task *task) {
  const ts_kernel *const kernel = task->kernel;
  uses.count = 0;
  EACH(block, task->blocks) EACH(part, kernel->cubes + kernel->lanes) {
    ts_core core = {.block = block, .blocks = task->blocks, .lane = ts_max(part - kernel->cubes, 0), .is_cube = part < kernel->cubes};
    kernel->footprint(&core, task->arguments);
  }
  /* What a peer writes into a window shows in no footprint. */
  EACH(at, task->argument_count) {
    const ts_buffer *const buffer = task->arguments[at].buffer;
    if (!buffer || !buffer->window) continue;
    ts_require(file, line, buffer->turns != 0, "a chip that is given a window can give the host back only its arguments");
    add_use(&(ts_use){buffer->turns, TS_WRITES, {.end = 1}});
  }
}

static void depend(ts_task *earlier, ts_task *later, const ts_buffer *buffer) {
  if (earlier->edges && earlier->edges->successor == later) return;
  ts_edge *const edge = ts_new_record(0, 0, sizeof *edge);
  *edge = (ts_edge){later, buffer, earlier->edges};
  earlier->edges = edge;
  later->waiting += earlier->ended < earlier->blocks;
}

void ts_submit(TS_PLACE, const ts_kernel *kernel, int64_t blocks, const ts_value *arguments, int count) {
  const int64_t bytes = count * (int64_t)sizeof *arguments;
  if (blocks <= 0) return;
  ts_finish_chips();
  ts_account(file, line, ts_min(blocks, INT64_MAX >> 8) * (int64_t)sizeof(ts_slice));
  ts_task *const task = ts_new_record(file, line, sizeof *task);
  *task = (ts_task){.kernel = kernel, .argument_count = count, .number = submitted++, .device = ts_current_device(), .blocks = blocks};
  task->arguments = memcpy(ts_new_record(file, line, bytes), arguments, (size_t)bytes);
  task->unfinished_on_chip = ts_unfinished_on_chip();
  *(first_submitted ? &last_submitted->next_submitted : &first_submitted) = task;
  last_submitted = task;

  find_uses(file, line, task);
  task->use_count = (int)uses.count;
  task->uses = ts_new_record(file, line, uses.count * (int64_t)sizeof *task->uses);
  EACH(at, uses.count) task->uses[at] = (struct ts_task_use){uses.items[at].buffer, uses.items[at].access};

  ts_lock();
  EACH(at, uses.count) {
    const ts_use *const use = &uses.items[at];
    ts_find_conflicts(use, task, depend);
    use->buffer->unfinished[use->access]++;
    use->buffer->origin->is_written |= use->access == TS_WRITES;
  }
  ts_unfinished++;
  if (task->unfinished_on_chip) ++*task->unfinished_on_chip;
  if (task->waiting == 0) ts_make_ready(task);
  ts_unlock();
  EACH(at, uses.count) ts_remember(&uses.items[at], task);
}

/* The entry reads these counts without the lock. */
static void count_down(int64_t *count) { __atomic_sub_fetch(count, 1, __ATOMIC_RELEASE); }

void ts_end_task(ts_task *task) {
  ts_dump_arguments(task, 1);
  /* The list has the latest edge first, and tasks should start in the order of submission. */
  ts_task *released = 0;
  for (const ts_edge *edge = task->edges; edge; edge = edge->next) {
    if (--edge->successor->waiting > 0) continue;
    edge->successor->next_ready = released;
    released = edge->successor;
  }
  while (released) {
    ts_task *const ready = released;
    released = ready->next_ready, ready->next_ready = 0;
    ts_make_ready(ready);
  }
  EACH(at, task->use_count) count_down(&task->uses[at].buffer->unfinished[task->uses[at].access]);
  if (task->unfinished_on_chip) count_down(task->unfinished_on_chip);
  count_down(&ts_unfinished);
}

void ts_wait(ts_buffer *buffer, ts_access access) {
  ts_finish_chips();
  buffer->origin->is_written |= access == TS_WRITES;
  ts_await_zero(&(buffer->turns ? buffer->turns : buffer)->unfinished[TS_WRITES]);
  if (access == TS_WRITES) ts_await_zero(&buffer->unfinished[TS_READS]);
}

void ts_finish_tasks(void) {
  ts_finish_chips();
  ts_await_zero(&ts_unfinished);
}

/* Gives -1 where only the turns of windows order the two tasks. */
static int argument_with(const ts_task *task, const ts_buffer *buffer) {
  EACH(at, task->argument_count) if (task->arguments[at].buffer == buffer) return (int)at;
  return -1;
}

int ts_accesses(const ts_task *task, const ts_buffer *buffer) {
  int accesses = 0;
  EACH(at, task->use_count) accesses |= (task->uses[at].buffer == buffer) << task->uses[at].access;
  return accesses;
}

static void report_scalar(const ts_value *scalar) {
  int64_t bits;
  memcpy(&bits, &scalar->real, sizeof bits);
  printf("scalar %lld %lld\n", (long long)scalar->integer, (long long)bits);
}

static void report_argument(const ts_task *task, int position) {
  const ts_value *const argument = &task->arguments[position];
  const int accesses = ts_accesses(task, argument->buffer);
  printf("argument %d %lld %d %lld", position, (long long)argument->buffer->number, accesses,
         (long long)(((char *)argument->data - argument->buffer->data) / argument->width));
  EACH(axis, argument->rank) printf(" %lld %lld", (long long)argument->valid[axis], (long long)argument->strides[axis]);
  putchar('\n');
}

void ts_report_tasks(void) {
  for (const ts_task *task = first_submitted; task; task = task->next_submitted) {
    printf("task %d %lld %lld\n", task->kernel->number, (long long)task->blocks, (long long)task->device);
    EACH(at, task->argument_count) if (task->arguments[at].buffer) report_argument(task, (int)at);
    if (ts_has_dump()) EACH(at, task->argument_count) if (!task->arguments[at].buffer) report_scalar(&task->arguments[at]);
    for (const ts_edge *edge = task->edges; edge; edge = edge->next)
      printf("edge %lld %lld %d\n", (long long)task->number, (long long)edge->successor->number, argument_with(edge->successor, edge->buffer));
  }
}
