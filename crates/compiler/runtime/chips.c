/* The host's calls to chips. They return at once, and run side by side when the host needs their results.
 *
 * Each chip does its calls in order. A call also waits for an earlier one on another chip that shares bytes of a tensor
 * with it, unless both only read them. Nothing orders the use of windows but the kernels' own signals. The calls take
 * turns on the entry's thread, and one gives up its turn when it must wait for a task. */
#include "runtime.h"

#include <ucontext.h>

#define MOST_DEVICES 4096

typedef struct ts_chip_call {
  void (*run)(const ts_value *);
  ts_value *arguments;
  int64_t device, unfinished;
  /* Those of its arguments, with the host's buffers. */
  ts_use *uses;
  int use_count;
  TS_LIST(const struct ts_chip_call *) awaited;
  enum { QUEUED, STARTED, RETURNED, ENDED } state;
  /* It can go on when this is 0. */
  const int64_t *count;
  ucontext_t context;
  char *stack;
} ts_chip_call;

static TS_LIST(ts_chip_call *) calls;
static ts_chip_call *current;
static ucontext_t scheduler;
static int64_t chosen_device;

int64_t *ts_unfinished_on_chip(void) { return current ? &current->unfinished : 0; }

int64_t ts_current_device(void) { return current ? current->device : chosen_device; }

static void require_device(TS_PLACE, int64_t device) {
  ts_require(file, line, device >= 0 && device < MOST_DEVICES, "a device's number is from 0 to 4095");
}

void ts_choose_rank(TS_PLACE, int64_t device) {
  if (file) require_device(file, line, device);
  chosen_device = device;
}

static int conflicts(const ts_chip_call *first, const ts_chip_call *second) {
  EACH(own, first->use_count) EACH(other, second->use_count) {
    const ts_use *const a = &first->uses[own], *const b = &second->uses[other];
    if (a->buffer == b->buffer && (a->access == TS_WRITES || b->access == TS_WRITES) && ts_may_overlap(&a->region, &b->region)) return 1;
  }
  return 0;
}

/* Of one chip's calls only the latest counts, since that waits for the others. */
static void find_awaited(ts_chip_call *call) {
  for (int64_t at = calls.count; at-- > 0;) {
    const ts_chip_call *const earlier = calls.items[at];
    int is_known = 0;
    EACH(known, call->awaited.count) is_known |= call->awaited.items[known]->device == earlier->device;
    if (!is_known && (earlier->device == call->device || conflicts(earlier, call))) TS_APPEND(call->awaited, earlier);
  }
}

/* The call's own record of a buffer. Its tasks then never wait for those of another chip. */
static ts_buffer *buffer_on_chip(const ts_chip_call *call, int64_t position, ts_buffer *turns) {
  ts_buffer *const origin = call->arguments[position].buffer;
  EACH(at, position) if (call->arguments[at].buffer && call->arguments[at].buffer->origin == origin) return call->arguments[at].buffer;
  ts_buffer *const own = ts_new_record(0, 0, sizeof *own);
  *own = (ts_buffer){.data = origin->data, .number = origin->number, .bytes = origin->bytes, .type = origin->type, .origin = origin};
  if (origin->window) own->window = origin->window, own->turns = turns, own->data = ts_copy_on(origin, call->device);
  return own;
}

void ts_call_chip(TS_PLACE, void (*run)(const ts_value *), int64_t device, const ts_value *arguments, const ts_access *accesses, int count) {
  require_device(file, line, device);
  /* The host's own tasks come first. */
  if (calls.count == 0) ts_await_zero(&ts_unfinished);
  ts_chip_call *const call = ts_new_record(file, line, sizeof *call);
  ts_buffer *const turns = ts_new_record(file, line, sizeof *turns);
  turns->origin = turns;
  *call = (ts_chip_call){.run = run, .device = device};
  call->arguments = ts_new_record(file, line, count * (int64_t)sizeof *arguments);
  call->uses = ts_new_record(file, line, count * (int64_t)sizeof *call->uses);
  EACH(at, count) {
    const ts_value *const given = &arguments[at];
    ts_value *const own = &call->arguments[at];
    *own = *given;
    if (!given->buffer) continue;
    ts_use use = {.buffer = given->buffer, .access = accesses[at]};
    if (!given->buffer->window && ts_region_of(&use.region, given, AXES(0), given->shape)) call->uses[call->use_count++] = use;
    own->buffer = buffer_on_chip(call, at, turns);
    own->data = own->buffer->data + ((char *)given->data - given->buffer->data);
  }
  find_awaited(call);
  TS_APPEND(calls, call);
}

static int is_zero(const void *count) { return __atomic_load_n((const int64_t *)count, __ATOMIC_ACQUIRE) == 0; }

void ts_await_zero(const int64_t *count) {
  if (is_zero(count)) return;
  if (!current) {
    ts_block_until((ts_condition){.holds = is_zero, .subject = count});
    return;
  }
  current->count = count;
  swapcontext(&current->context, &scheduler);
}

static int can_go_on(const ts_chip_call *call) {
  if (call->state != QUEUED) return call->state != ENDED && is_zero(call->count);
  EACH(at, call->awaited.count) if (call->awaited.items[at]->state != ENDED) return 0;
  return 1;
}

static int any_can_go_on(const void *first_open) {
  for (int64_t at = *(const int64_t *)first_open; at < calls.count; at++)
    if (can_go_on(calls.items[at])) return 1;
  return 0;
}

static void run_current(void) {
  current->run(current->arguments);
  current->state = RETURNED;
  current->count = &current->unfinished;
}

static void take_turn(ts_chip_call *call) {
  if (call->state == RETURNED) {
    call->state = ENDED;
    free(call->stack);
    free(call->awaited.items);
    return;
  }
  if (call->state == QUEUED) {
    call->state = STARTED;
    call->stack = ts_resize(0, 4 * STACK_BYTES);
    getcontext(&call->context);
    call->context.uc_stack = (stack_t){.ss_sp = call->stack, .ss_size = 4 * STACK_BYTES};
    call->context.uc_link = &scheduler;
    makecontext(&call->context, run_current, 0);
  }
  current = call;
  swapcontext(&scheduler, &call->context);
  current = 0;
}

void ts_finish_chips(void) {
  if (current) return;
  for (int64_t first_open = 0; first_open < calls.count;) {
    ts_block_until((ts_condition){.holds = any_can_go_on, .subject = &first_open});
    for (int64_t at = first_open; at < calls.count; at++)
      if (can_go_on(calls.items[at])) take_turn(calls.items[at]);
    while (first_open < calls.count && calls.items[first_open]->state == ENDED) first_open++;
  }
  calls.count = 0;
}
