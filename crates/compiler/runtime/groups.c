/* A cube and its two vector lanes are a group, and take turns on one thread. So do all the groups of a task whose blocks
 * wait for each other. Each core has its own memories, and gives up its turn when it must wait. The queues lie in global
 * memory and have no limit. */
#include "runtime.h"

#include <ucontext.h>

#define PARTS 3
#define EVENTS 32
/* A queue leads from the cube, to the cube, or to one of the two lanes from a lane. */
#define WAYS 4
#define TO_LANE 2

static const int64_t capacities[TS_SPACES] = TS_CAPACITIES;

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
  /* The signal that it waits for now, and those that it waits for before it ends. */
  const ts_signal *awaited;
  TS_LIST(ts_signal) deferred;
} ts_part;

/* A barrier. */
typedef struct {
  int64_t arrived, round;
} ts_meeting;

typedef struct ts_group {
  /* The cube, and then the lanes. */
  ts_part parts[PARTS];
  /* By their way, and by lane. An event counts how often it is set and not yet waited for. */
  ts_queue queues[WAYS][2];
  int64_t events[2][2][EVENTS];
  ts_meeting lanes_meet;
  struct ts_crew *crew;
} ts_group;

/* The groups that one thread runs. */
typedef struct ts_crew {
  TS_LIST(ts_group *) groups;
  ts_meeting barriers[TS_PARTIES];
  ucontext_t scheduler;
  /* The cores that are running, and the turns since any of them got further. */
  int64_t count, idle_turns;
} ts_crew;

static __thread ts_part *starting;

static void add_group(ts_crew *crew) {
  ts_group *const group = memset(ts_resize(0, sizeof *group), 0, sizeof *group);
  group->crew = crew;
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
  TS_APPEND(crew->groups, group);
}

ts_crew *ts_new_crew(void) {
  ts_crew *const crew = memset(ts_resize(0, sizeof *crew), 0, sizeof *crew);
  add_group(crew);
  return crew;
}

static void run_part(void) {
  ts_part *const part = starting;
  part->core.task->kernel->run(&part->core, part->core.task->arguments);
  EACH(at, part->deferred.count) ts_wait_signal(&part->core, &part->deferred.items[at]);
  part->deferred.count = 0;
  part->is_done = 1;
  part->core.group->crew->idle_turns = 0;
}

static void release(ts_message *message) {
  ts_account(0, 0, -message->bytes);
  free(message);
}

static void prepare(ts_group *group, ts_task *task, int64_t block) {
  EACH(way, WAYS) EACH(lane, 2) group->queues[way][lane] = (ts_queue){0, &group->queues[way][lane].first};
  memset(group->events, 0, sizeof group->events);
  EACH(at, PARTS) {
    ts_part *const part = &group->parts[at];
    part->core.task = task, part->core.block = block, part->core.blocks = task->blocks;
    part->is_done = at == 0 ? !task->kernel->cubes : at > task->kernel->lanes;
    if (part->is_done || group->crew->count == 1) continue;
    getcontext(&part->context);
    part->context.uc_stack = (stack_t){.ss_sp = part->stack, .ss_size = STACK_BYTES};
    part->context.uc_link = &group->crew->scheduler;
    makecontext(&part->context, run_part, 0);
  }
}

void ts_run_blocks(ts_crew *crew, ts_task *task, int64_t first, int64_t count) {
  while (crew->groups.count < count) {
    ts_account(0, 0, STACK_BYTES);
    add_group(crew);
  }
  crew->count = count * (task->kernel->cubes + task->kernel->lanes);
  crew->idle_turns = 0;
  EACH(block, count) prepare(crew->groups.items[block], task, first + block);
  for (int is_busy = 1; is_busy;) {
    is_busy = 0;
    EACH(block, count) EACH(at, PARTS) {
      starting = &crew->groups.items[block]->parts[at];
      if (starting->is_done) continue;
      if (crew->count == 1) run_part();
      else swapcontext(&crew->scheduler, &starting->context);
      is_busy = 1;
    }
  }
  EACH(block, count) EACH(way, WAYS) EACH(lane, 2)
    for (ts_message *left = crew->groups.items[block]->queues[way][lane].first, *next; left; left = next) next = left->next, release(left);
}

static int has_come(const ts_signal *signal) {
  const int32_t found = __atomic_load_n(signal->element, __ATOMIC_SEQ_CST);
  return found == signal->expected || (found > signal->expected && signal->is_least);
}

/* The first that any of the crew waits for. With `only_come`, the first of those that have come. */
static const ts_signal *awaited_by(const ts_crew *crew, int only_come) {
  EACH(block, crew->groups.count) EACH(at, PARTS) {
    const ts_signal *const signal = crew->groups.items[block]->parts[at].awaited;
    if (signal && (!only_come || has_come(signal))) return signal;
  }
  return 0;
}

static int any_has_come(const void *crew) { return awaited_by(crew, 1) != 0; }

static void give_up(const void *crew) {
  const ts_signal *const signal = awaited_by(crew, 0);
  char index[TS_MOST_AXES * 24] = "";
  if (!signal->name) ts_fail(signal->file, signal->line, "deadlock: rank %lld waits for all the ranks, and some never come here", (long long)signal->rank);
  EACH(axis, signal->axes) snprintf(index + strlen(index), 24, "%s%lld", axis ? ", " : "", (long long)signal->index[axis]);
  ts_fail(signal->file, signal->line, "deadlock: rank %lld waits for `%s`[%s] to be %s%lld, and it stays %d", (long long)signal->rank,
          signal->name, index, signal->is_least ? "at least " : "", (long long)signal->expected, *signal->element);
}

/* Lets the others take a turn. Once all have had one and none got further, only another rank's signal can help. */
static void give_way(TS_PLACE, ts_core *core, const char *deadlock) {
  ts_crew *const crew = core->group->crew;
  if (++crew->idle_turns >= crew->count + (crew->count > 1)) {
    ts_require(file, line, awaited_by(crew, 0) != 0, deadlock);
    ts_block_until((ts_condition){any_has_come, give_up, crew, awaited_by(crew, 0)->rank});
    crew->idle_turns = 0;
  }
  if (crew->count > 1) swapcontext(&((ts_part *)core)->context, &crew->scheduler);
}

void ts_wait_signal(ts_core *core, const ts_signal *signal) {
  ts_part *const part = (ts_part *)core;
  part->awaited = signal;
  while (!has_come(signal)) give_way(signal->file, signal->line, core, "");
  part->awaited = 0;
  core->group->crew->idle_turns = 0;
}

void ts_defer_signal(ts_core *core, const ts_signal *signal) { TS_APPEND(((ts_part *)core)->deferred, *signal); }

static void meet(TS_PLACE, ts_core *core, ts_meeting *meeting, int64_t needed) {
  const int64_t round = meeting->round;
  core->group->crew->idle_turns = 0;
  if (++meeting->arrived == needed) *meeting = (ts_meeting){0, round + 1};
  while (meeting->round == round) give_way(file, line, core, "deadlock: this waits for other cores, and some never come here");
  core->group->crew->idle_turns = 0;
}

void ts_barrier(TS_PLACE, ts_core *core, ts_party party) {
  const ts_kernel *const kernel = core->task->kernel;
  const int64_t in_block = (party != TS_VECTORS) * kernel->cubes + (party != TS_CUBES) * kernel->lanes;
  if (party != (core->is_cube ? TS_VECTORS : TS_CUBES)) meet(file, line, core, &core->group->crew->barriers[party], in_block * core->blocks);
}

/* How many on the other side of its block it has events and queues with. */
static int64_t partners_of(const ts_core *core) { return core->is_cube ? ts_max(core->task->kernel->lanes, 1) : 1; }

static int64_t *event_count(TS_PLACE, ts_core *core, int is_to_cube, int64_t partner, int64_t event) {
  ts_require(file, line, event >= 0 && event < EVENTS, "an event's number is from 0 to 31");
  return &core->group->events[is_to_cube][core->is_cube ? partner : core->lane][event];
}

/* The sender waits for its own kind at once, which orders at least as much, and then owes itself the event. */
void ts_set_event(TS_PLACE, ts_core *core, int64_t event, ts_receivers receivers) {
  if (receivers == TS_SAME_KIND) ts_barrier(file, line, core, core->is_cube ? TS_CUBES : TS_VECTORS);
  if (receivers == TS_BOTH_LANES && !core->is_cube) meet(file, line, core, &core->group->lanes_meet, core->task->kernel->lanes);
  EACH(partner, partners_of(core)) ++*event_count(file, line, core, core->is_cube != (receivers == TS_OTHER_HALF), partner, event);
  core->group->crew->idle_turns = 0;
}

void ts_wait_event(TS_PLACE, ts_core *core, int64_t event) {
  EACH(partner, partners_of(core)) {
    int64_t *const count = event_count(file, line, core, core->is_cube, partner, event);
    while (*count == 0) give_way(file, line, core, "deadlock: this waits for an event that nothing will set");
    --*count;
    core->group->crew->idle_turns = 0;
  }
}

static void enqueue(TS_PLACE, ts_core *core, ts_queue *queue, int64_t pipe, const ts_value *tile) {
  ts_value packed;
  const int64_t bytes = ts_pack(&packed, tile) + (int64_t)sizeof(ts_message);
  ts_account(file, line, bytes);
  ts_message *const message = ts_resize(0, bytes);
  packed.data = message + 1;
  *message = (ts_message){0, pipe, bytes, packed};
  ts_copy(&packed, tile, tile->valid);
  *queue->end = message;
  queue->end = &message->next;
  core->group->crew->idle_turns = 0;
}

void ts_push(TS_PLACE, ts_core *core, int is_to_cube, int64_t pipe, const ts_value *tile) {
  EACH(lane, is_to_cube ? 1 : ts_max(core->task->kernel->lanes, 1))
    enqueue(file, line, core, &core->group->queues[is_to_cube][is_to_cube ? core->lane : lane], pipe, tile);
}

static ts_message *receive(TS_PLACE, ts_core *core, ts_queue *queue, int64_t pipe) {
  for (;;) {
    ts_message **link = &queue->first;
    while (*link && (*link)->pipe != pipe) link = &(*link)->next;
    ts_message *const message = *link;
    if (message) {
      if (!(*link = message->next)) queue->end = link;
      core->group->crew->idle_turns = 0;
      return message;
    }
    give_way(file, line, core, "deadlock: it waits for a tile that nothing will push");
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
static int64_t split_axis(int64_t split, const ts_value *tile) { return ts_max(tile->rank - 1 - split % 2, 0); }

/* Takes each lane's half from its queue. Without a split, the first lane's tile stands for both. */
static ts_value join(TS_PLACE, ts_core *core, ts_queue *queues, int64_t pipe, int64_t split, ts_value tile) {
  const int64_t axis = split_axis(split, &tile);
  int64_t start = 0;
  EACH(lane, ts_max(core->task->kernel->lanes, 1)) {
    ts_message *const message = receive(file, line, core, &queues[lane], pipe);
    const int64_t extent = message->tile.shape[axis];
    if (split > 0 || lane == 0) place(file, line, &tile, message->tile, axis, 0, start, extent);
    start += extent;
    release(message);
  }
  return tile;
}

ts_value ts_pop(TS_PLACE, ts_core *core, int is_to_cube, int64_t pipe, int64_t split, int64_t stride, const ts_value *into) {
  if (is_to_cube) return join(file, line, core, core->group->queues[is_to_cube], pipe, split, *into);
  ts_message *const message = receive(file, line, core, &core->group->queues[is_to_cube][core->lane], pipe);
  const int64_t axis = split_axis(split, into), extent = message->tile.shape[axis], half = (extent + 1) / 2;
  ts_value tile = *into;
  if (split > 0 && core->task->kernel->lanes > 1) place(file, line, &tile, message->tile, axis, core->lane * (stride ? stride : half), 0, half);
  else place(file, line, &tile, message->tile, axis, 0, 0, extent);
  release(message);
  return tile;
}

ts_value ts_join_lanes(TS_PLACE, ts_core *core, int64_t split, const ts_value *own, const ts_value *into) {
  EACH(lane, core->task->kernel->lanes) enqueue(file, line, core, &core->group->queues[TO_LANE + lane][core->lane], 0, own);
  return join(file, line, core, core->group->queues[TO_LANE + core->lane], 0, split, *into);
}
