/* What the runtime's own files share. */
#define _GNU_SOURCE
#define _XOPEN_SOURCE 700
#define _DARWIN_C_SOURCE
#include <stdio.h>
#include <stdlib.h>

#include "tilescope.h"

#define STACK_BYTES (4 << 20)

/* A list that only grows. */
#define TS_LIST(type) struct { type *items; int64_t count, room; }
#define TS_APPEND(list, ...)                                                                                       \
  do {                                                                                                             \
    if ((list).count == (list).room)                                                                               \
      (list).items = ts_resize((list).items, ((list).room = 2 * (list).room + 4) * (int64_t)sizeof *(list).items); \
    (list).items[(list).count++] = __VA_ARGS__;                                                                    \
  } while (0)

#define TS_MOST_BANDS 4

/* At least the bytes that something touches: a span of addresses, narrowed by bands. A band admits the addresses whose
 * remainder by its pitch lies from `first` up to `end`, which is what sets two windows of the same rows apart. */
typedef struct {
  int64_t first, end;
  int bands;
  struct { int64_t pitch, first, end; } band[TS_MOST_BANDS];
} ts_region;

typedef struct {
  ts_buffer *buffer;
  ts_access access;
  ts_region region;
} ts_use;

struct ts_buffer {
  char *data;
  int64_t number, bytes;
  ts_type type;
  int is_written;
  /* By access: the uses that no later write has covered, and how many tasks with such a use have not ended. */
  struct ts_use_tree *uses[2];
  int64_t unfinished[2];
  /* A chip has records of its own for the host's buffers. This is the host's. */
  ts_buffer *origin;
  /* For a window: its copies, and a buffer that each of a chip's tasks with a window writes, so that they take turns. */
  struct ts_window *window;
  ts_buffer *turns;
};

typedef struct ts_edge {
  struct ts_task *successor;
  /* What the successor waits for. */
  const ts_buffer *buffer;
  struct ts_edge *next;
} ts_edge;

typedef struct ts_task {
  const ts_kernel *kernel;
  ts_value *arguments;
  struct ts_task_use { ts_buffer *buffer; ts_access access; } *uses;
  int argument_count, use_count;
  int64_t number, device, blocks, started, ended, waiting;
  /* How many tasks of its chip's call have not ended. */
  int64_t *unfinished_on_chip;
  ts_edge *edges;
  struct ts_task *next_ready, *next_submitted;
} ts_task;

/* The run of one block of a task. */
typedef struct { int64_t task, start, end; } ts_slice;

/* failures.c */
void ts_report_warnings(void);

/* memory.c. What a call holds counts against its limit, and is freed when the next call starts. */
void ts_reset_memory(int64_t limit);
void ts_account(TS_PLACE, int64_t bytes);
void *ts_resize(void *block, int64_t bytes);
/* Zeros, for the entry's thread alone. */
void *ts_new_record(TS_PLACE, int64_t bytes);
/* Room for elements, filled with 0 or with 0xFF. `ts_free_tensors` frees all of it. */
char *ts_new_elements(TS_PLACE, int64_t bytes, int filling);
void ts_free_tensors(void);
ts_buffer *ts_new_buffer(char *data, ts_type type, int64_t bytes);
void ts_report_buffers(void);
const char *ts_type_name(ts_type type);

/* copies.c. Copies the elements within `extents`. */
void ts_copy(const ts_value *to, const ts_value *from, const int64_t *extents);
/* The same shape and valid part, row by row and with no data yet. Gives its bytes. */
int64_t ts_pack(ts_value *packed, const ts_value *like);
/* A copy, row by row, in which all that is not valid is undefined. The caller frees its data. */
ts_value ts_packed_copy(const ts_value *of, int64_t *bytes);

/* regions.c. `ts_region_of` gives 0 if the window is empty. */
int ts_region_of(ts_region *region, const ts_value *tensor, const int64_t *offset, const int64_t *extents);
void ts_widen(ts_region *region, const ts_region *other);
int ts_may_overlap(const ts_region *a, const ts_region *b);
/* Calls `depend` for each earlier task that this use must wait for. */
void ts_find_conflicts(const ts_use *use, ts_task *task, void (*depend)(ts_task *earlier, ts_task *later, const ts_buffer *));
void ts_remember(const ts_use *use, ts_task *task);

/* pool.c. Its lock guards the counts and the edges of tasks, and is held while a condition is asked. */
typedef struct {
  int (*holds)(const void *subject);
  /* Fails with the reason for a deadlock. The entry has none, since it waits only for tasks. */
  void (*give_up)(const void *subject);
  const void *subject;
  int64_t rank;
} ts_condition;
/* A crew is a worker's cubes and vector lanes. */
typedef struct {
  struct ts_crew *(*new_crew)(void);
  void (*run_blocks)(struct ts_crew *crew, ts_task *task, int64_t first, int64_t count);
  void (*end_task)(ts_task *task);
} ts_duties;
void ts_start_workers(int count, ts_duties duties);
/* How many tasks are submitted, and have not ended. */
extern int64_t ts_unfinished;
void ts_lock(void);
/* It first wakes the threads that can go on. */
void ts_unlock(void);
void ts_make_ready(ts_task *task);
void ts_block_until(ts_condition condition);
int64_t ts_now(void);
void ts_forget_slices(void);
void ts_report_slices(void);

/* tasks.c */
void ts_forget_tasks(void);
void ts_end_task(ts_task *task);
void ts_finish_tasks(void);
int64_t ts_task_count(void);
/* A bit for each `ts_access` that the task makes to the buffer. */
int ts_accesses(const ts_task *task, const ts_buffer *buffer);
void ts_report_tasks(void);

/* dumping.c. Without a path, the call dumps nothing. */
void ts_start_dump(const char *path);
void ts_dump_arguments(const ts_task *task, int is_after);
void ts_finish_dump(void);
int ts_has_dump(void);
void ts_report_dump(void);

/* chips.c. Outside a chip's call there is no count, and the device is -1 unless the host has chosen one. */
int64_t *ts_unfinished_on_chip(void);
int64_t ts_current_device(void);
void ts_await_zero(const int64_t *count);
/* Does nothing within a chip's call. */
void ts_finish_chips(void);

/* windows.c. A rank is a place among the devices that have a copy. */
typedef struct {
  int64_t device;
  char *data;
  /* For the collective at hand: what this rank sends, and how many meetings it has come to. */
  ts_value sent[2];
  int64_t meetings;
} ts_window_copy;
typedef struct ts_window {
  ts_window_copy *copies;
  int64_t count;
  int32_t arrivals;
} ts_window;
char *ts_copy_on(const ts_buffer *window, int64_t device);

/* groups.c. A worker's cubes and vector lanes. */
struct ts_crew *ts_new_crew(void);
void ts_run_blocks(struct ts_crew *crew, ts_task *task, int64_t first, int64_t count);
