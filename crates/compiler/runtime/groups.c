/* A cube and its two vector lanes take turns on one thread. Each has its own memories, and gives up its turn when it
 * pops from an empty queue. The queues lie in global memory and have no limit. */
#include "runtime.h"

#include <ucontext.h>

#define PARTS 3
#define STACK_BYTES (4 << 20)

/* The most that any platform has. */
static const int64_t capacities[TS_SPACES] = {
    [TS_VEC] = 240 << 10,  [TS_MAT] = 512 << 10,      [TS_LEFT] = 64 << 10, [TS_LEFTSCALE] = 4 << 10,
    [TS_RIGHT] = 64 << 10, [TS_RIGHTSCALE] = 4 << 10, [TS_ACC] = 256 << 10, [TS_BIAS] = 4 << 10,
};

typedef struct ts_message {
  struct ts_message *next;
  int64_t pipe, bytes;
  ts_value tile;
} ts_message;

typedef struct {
  ts_message *first, **end;
} ts_queue;

typedef struct {
  ts_core core;
  ucontext_t context;
  char *stack;
  int is_done;
} ts_part;

typedef struct ts_group {
  /* The cube, and then the lanes. */
  ts_part parts[PARTS];
  /* By whether they lead to the cube, and by lane. */
  ts_queue queues[2][2];
  ucontext_t scheduler;
  int count, idle_turns;
} ts_group;

static __thread ts_part *starting;

ts_group *ts_new_group(void) {
  ts_group *const group = memset(ts_resize(0, sizeof *group), 0, sizeof *group);
  EACH(at, PARTS) {
    ts_part *const part = &group->parts[at];
    part->core = (ts_core){.lane = ts_max(at - 1, 0), .is_cube = at == 0, .group = group};
    part->stack = ts_resize(0, STACK_BYTES);
    EACH(space, TS_SPACES) {
      char *const room = ts_resize(0, capacities[space] + 64);
      part->core.memory[space] = room + (-(uintptr_t)room & 63);
      /* So that no slice pays for the first touch of a page. */
      if (at < 2 && (at == 0) != (space == TS_VEC)) memset(part->core.memory[space], 0xFF, (size_t)capacities[space]);
    }
  }
  return group;
}

static void run_part(void) {
  ts_part *const part = starting;
  part->core.task->kernel->run(&part->core, part->core.task->arguments);
  part->is_done = 1;
  part->core.group->idle_turns = 0;
}

static void release(ts_message *message) {
  ts_account(0, 0, -message->bytes);
  free(message);
}

void ts_run_block(ts_group *group, ts_task *task, int64_t block) {
  ts_part *const parts = group->parts + !task->kernel->cubes;
  group->count = task->kernel->cubes + task->kernel->lanes;
  group->idle_turns = 0;
  EACH(way, 2) EACH(lane, 2) group->queues[way][lane] = (ts_queue){0, &group->queues[way][lane].first};
  EACH(at, group->count) {
    parts[at].core.task = task, parts[at].core.block = block, parts[at].core.blocks = task->blocks;
    parts[at].is_done = 0;
    if (group->count == 1) continue;
    getcontext(&parts[at].context);
    parts[at].context.uc_stack = (stack_t){.ss_sp = parts[at].stack, .ss_size = STACK_BYTES};
    parts[at].context.uc_link = &group->scheduler;
    makecontext(&parts[at].context, run_part, 0);
  }
  for (int is_busy = 1; is_busy;) {
    is_busy = 0;
    EACH(at, group->count) {
      if (parts[at].is_done) continue;
      starting = &parts[at];
      if (group->count == 1) run_part();
      else swapcontext(&group->scheduler, &parts[at].context);
      is_busy = 1;
    }
  }
  EACH(way, 2) EACH(lane, 2)
    for (ts_message *left = group->queues[way][lane].first, *next; left; left = next) next = left->next, release(left);
}

void ts_push(TS_PLACE, ts_core *core, int is_to_cube, int64_t pipe, const ts_value *tile) {
  EACH(lane, is_to_cube ? 1 : ts_max(core->task->kernel->lanes, 1)) {
    ts_queue *const queue = &core->group->queues[is_to_cube][is_to_cube ? core->lane : lane];
    ts_value packed;
    const int64_t bytes = ts_pack(&packed, tile, 0) + (int64_t)sizeof(ts_message);
    ts_account(file, line, bytes);
    ts_message *const message = ts_resize(0, bytes);
    packed.data = message + 1;
    *message = (ts_message){0, pipe, bytes, packed};
    ts_copy(&packed, tile, tile->valid);
    *queue->end = message;
    queue->end = &message->next;
  }
  core->group->idle_turns = 0;
}

static ts_message *receive(TS_PLACE, ts_core *core, ts_queue *queue, int64_t pipe) {
  ts_group *const group = core->group;
  for (;;) {
    ts_message **link = &queue->first;
    while (*link && (*link)->pipe != pipe) link = &(*link)->next;
    ts_message *const message = *link;
    if (message) {
      if (!(*link = message->next)) queue->end = link;
      group->idle_turns = 0;
      return message;
    }
    ts_require(file, line, ++group->idle_turns < group->count + (group->count > 1), "deadlock: it waits for a tile that nothing will push");
    swapcontext(&((ts_part *)core)->context, &group->scheduler);
  }
}

/* Copies the valid part of `from`, without its first `skipped` on an axis, to `start` on that axis. */
static void place(TS_PLACE, ts_value *into, ts_value from, int64_t axis, int64_t skipped, int64_t start, int64_t most) {
  ts_value part = *into;
  int is_empty = 0;
  ts_require(file, line, from.rank == into->rank && from.width == into->width, "the tile that was pushed is of another type");
  skipped = ts_min(skipped, from.valid[axis]);
  from.data = (char *)from.data + skipped * from.strides[axis] * from.width;
  from.valid[axis] = ts_min(from.valid[axis] - skipped, most);
  EACH(other, from.rank) {
    ts_require(file, line, from.valid[other] + (other == axis ? start : 0) <= into->shape[other], "the tile that was pushed is larger than this one");
    is_empty |= from.valid[other] == 0;
  }
  part.data = (char *)part.data + start * part.strides[axis] * part.width;
  ts_copy(&part, &from, from.valid);
  if (start == 0) memcpy(into->valid, from.valid, sizeof from.valid);
  else if (!is_empty) into->valid[axis] = start + from.valid[axis];
}

/* A split of 1 parts the rows between the lanes, and one of 2 the columns. */
ts_value ts_pop(TS_PLACE, ts_core *core, int is_to_cube, int64_t pipe, int64_t split, int64_t stride, const ts_value *into) {
  const int64_t lanes = core->task->kernel->lanes, axis = ts_max(into->rank - 1 - split % 2, 0);
  const int is_split = split > 0 && lanes > 1;
  ts_value tile = *into;
  int64_t start = 0;
  EACH(at, is_to_cube ? ts_max(lanes, 1) : 1) {
    ts_message *const message = receive(file, line, core, &core->group->queues[is_to_cube][is_to_cube ? at : core->lane], pipe);
    const int64_t extent = message->tile.shape[axis], half = (extent + 1) / 2;
    if (is_split && !is_to_cube) place(file, line, &tile, message->tile, axis, core->lane * (stride ? stride : half), 0, half);
    else if (is_split || at == 0) place(file, line, &tile, message->tile, axis, 0, start, extent);
    start += extent;
    release(message);
  }
  return tile;
}
