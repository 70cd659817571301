/* What the runtime's own files share. */
#define _XOPEN_SOURCE 700
#define _DARWIN_C_SOURCE
#include <stdio.h>
#include <stdlib.h>

#include "tilescope.h"

/* A list that only grows. */
#define TS_LIST(type) struct { type *items; int64_t count, room; }
#define TS_APPEND(list, ...)                                                                  \
  do {                                                                                        \
    if ((list).count == (list).room)                                                          \
      (list).items = ts_resize((list).items, ((list).room = 2 * (list).room + 4) * (int64_t)sizeof *(list).items); \
    (list).items[(list).count++] = __VA_ARGS__;                                               \
  } while (0)

/* At least the bytes that something touches: a span of addresses, narrowed by bands. A band admits the addresses whose
 * remainder by its pitch lies from `first` up to `end`, which is what sets two windows of the same rows apart. */
typedef struct {
  int64_t first, end;
  int bands;
  struct { int64_t pitch, first, end; } band[TS_MOST_AXES];
} ts_region;

typedef struct {
  ts_buffer *buffer;
  ts_access access;
  ts_region region;
  struct ts_task *task;
} ts_use;

struct ts_buffer {
  char *data;
  int64_t number, bytes;
  ts_type type;
  int is_written;
  /* By access: the uses that no later write has covered. */
  TS_LIST(ts_use) uses[2];
};

typedef struct ts_task {
  const ts_kernel *kernel;
  ts_value *arguments;
  int64_t number, blocks, started, ended, waiting;
  TS_LIST(ts_use) uses;
  TS_LIST(struct ts_task *) successors;
  struct ts_task *next_ready;
} ts_task;

/* main.c. What a run holds counts against its limit. */
extern FILE *ts_report;
void *ts_resize(void *block, int64_t bytes);
void ts_account(TS_PLACE, int64_t bytes);
/* Copies the elements within `extents`. */
void ts_copy(const ts_value *to, const ts_value *from, const int64_t *extents);
/* The same shape and valid part, row by row at `data`. Gives its bytes, which it may be asked for with no `data`. */
int64_t ts_pack(ts_value *packed, const ts_value *like, void *data);

/* regions.c. Calls `depend` for each earlier use that the task must wait for, and remembers its own. */
void ts_order(ts_task *task, void (*depend)(const ts_use *earlier, const ts_use *later));

/* tasks.c */
void ts_start_workers(int count);
void ts_finish_tasks(void);

/* groups.c. A worker's cubes and vector lanes. */
struct ts_crew *ts_new_crew(void);
void ts_run_blocks(struct ts_crew *crew, ts_task *task, int64_t first, int64_t count);
