/* What generated code needs of the runtime. Build with -fwrapv and -fno-strict-aliasing: tiles of any type share bytes. */
#include "numbers.h"
#include "sizes.h"

#define EACH(index, count) for (int64_t index = 0; index < (count); index++)

/* A loop whose trips do not depend on each other, though its result may lie on an operand. */
#ifdef __clang__
#define EACH_APART(index, count) _Pragma("clang loop vectorize(assume_safety)") EACH(index, count)
#else
#define EACH_APART(index, count) _Pragma("GCC ivdep") _Pragma("GCC unroll 1") EACH(index, count)
#endif
/* A block that `continue` leaves. */
#define ONCE EACH(once, 1)
#define AXES(...) ((int64_t[TS_MOST_AXES]){__VA_ARGS__})
/* The kernel's own file and line, by way of #line. */
#define HERE __FILE__, __LINE__
#define TS_PLACE const char *file, int line

/* The names that the runtime reports. */
#define TS_TYPES(each) \
  each(BOOL) each(INT8) each(INT16) each(INT32) each(INT64) each(UINT8) each(UINT16) each(UINT32) each(UINT64) \
  each(INT4) each(UINT4) each(FP4) each(FP8E4M3FN) each(FP8E5M2) each(FP8E8M0) each(HF8) \
  each(FP16) each(BF16) each(FP32) each(INDEX) each(TASK_ID)
#define TS_ENUMERATOR(name) TS_##name,
typedef enum { TS_TYPES(TS_ENUMERATOR) } ts_type;
enum { TS_VEC, TS_MAT, TS_LEFT, TS_LEFTSCALE, TS_RIGHT, TS_RIGHTSCALE, TS_ACC, TS_BIAS, TS_SPACES };
typedef enum { TS_READS, TS_WRITES } ts_access;

/* The bytes behind a tensor and all its windows. */
typedef struct ts_buffer ts_buffer;

/* A tensor, a tile or a scalar. Strides count elements, and only the valid part may be touched. */
typedef struct {
  ts_buffer *buffer;
  void *data;
  int64_t width, rank, shape[TS_MOST_AXES], strides[TS_MOST_AXES], valid[TS_MOST_AXES];
  int64_t integer;
  double real;
} ts_value;
#define TENSOR(buffer, data, ...) ((ts_value){buffer, data, sizeof *(data), __VA_ARGS__, 0, 0})

/* The cube or one vector lane, while it runs one block of a task. */
typedef struct {
  char *memory[TS_SPACES];
  int64_t block, blocks, lane;
  int is_cube;
  struct ts_task *task;
  struct ts_group *group;
} ts_core;

typedef struct {
  int number;
  void (*run)(ts_core *, const ts_value *);
  /* Calls ts_touch for all that `run` will read and write. */
  void (*footprint)(ts_core *, const ts_value *);
  int cubes, lanes;
  /* Whether one block may wait for another, so that they cannot run in turn. */
  int blocks_wait;
} ts_kernel;

typedef struct {
  ts_type type;
  int64_t bytes;
  int is_output;
} ts_parameter;

/* The generated entry. C has no empty arrays, so the table ends with a row that is not counted. */
extern const int ts_parameter_count;
extern const ts_parameter ts_parameters[];
void ts_orchestrate(const ts_value *arguments);

void ts_fail(TS_PLACE, const char *format, ...) __attribute__((noreturn, cold, format(printf, 3, 4)));
void ts_fail_outside(TS_PLACE, const char *name, int axis, int64_t start, int64_t length, int64_t extent) __attribute__((noreturn, cold));

/* The run goes on after these. Each place in the code warns once. */
#define WARN(call)                                                    \
  do {                                                                \
    static int has_warned;                                            \
    if (!__atomic_exchange_n(&has_warned, 1, __ATOMIC_RELAXED)) call; \
  } while (0)
void ts_warn_of_overrun(TS_PLACE, const char *name, int axis, int64_t start, int64_t length, int64_t extent) __attribute__((cold));
void ts_warn_of_start(TS_PLACE, const char *name, int axis, int64_t start) __attribute__((cold));
void ts_warn_of_index(TS_PLACE) __attribute__((cold));

/* For the entry. */
ts_buffer *ts_create(TS_PLACE, ts_type type, int count, const int64_t *factors);
void *ts_data(ts_buffer *buffer);
void ts_submit(TS_PLACE, const ts_kernel *kernel, int64_t blocks, const ts_value *arguments, int count);
void ts_touch(ts_access access, const ts_value *tensor, const int64_t *offset, const int64_t *extents);
void ts_wait(ts_buffer *buffer, ts_access access);
/* For a chip's call whose result the host needs at once. The tasks that follow are that device's. */
void ts_choose_rank(TS_PLACE, int64_t device);
/* `accesses` says for each argument whether the chip may write it. */
void ts_call_chip(TS_PLACE, void (*run)(const ts_value *), int64_t device, const ts_value *arguments, const ts_access *accesses, int count);
void ts_return(int position, ts_type type, const ts_value *tensor);

/* For kernels. */
void ts_push(TS_PLACE, ts_core *core, int is_to_cube, int64_t pipe, const ts_value *tile);
ts_value ts_pop(TS_PLACE, ts_core *core, int is_to_cube, int64_t pipe, int64_t split, int64_t stride, const ts_value *into);
ts_value ts_join_lanes(TS_PLACE, ts_core *core, int64_t split, const ts_value *own, const ts_value *into);
void ts_begin_atomic(void);
void ts_end_atomic(void);
typedef enum { TS_CUBES, TS_VECTORS, TS_CORES, TS_PARTIES } ts_party;
typedef enum { TS_SAME_KIND, TS_BOTH_LANES, TS_OTHER_HALF } ts_receivers;
void ts_barrier(TS_PLACE, ts_core *core, ts_party party);
void ts_set_event(TS_PLACE, ts_core *core, int64_t event, ts_receivers receivers);
void ts_wait_event(TS_PLACE, ts_core *core, int64_t event);

void ts_sort32(const ts_value *result, const ts_value *operands, int64_t block);
void ts_merge_runs(const ts_value *result, const ts_value *operands, int64_t elements);
void ts_merge_lists(const ts_value *result, const ts_value *operands, int count, int stops_when_one_ends);

/* Strides count elements of `width` bytes. */
void ts_copy_plane(int64_t width, void *to, int64_t to_row_stride, int64_t to_column_stride, const void *from, int64_t from_row_stride,
                   int64_t from_column_stride, int64_t rows, int64_t columns);

typedef struct {
  void *data;
  ts_type type;
  int64_t row_stride, column_stride;
} ts_matrix;
#define MATRIX(...) (&(ts_matrix){__VA_ARGS__})

/* sums = a @ b, added to what it holds if it `keeps` that. It has unbroken rows: of FP32, or for INT8 factors of INT32. */
void ts_product(const ts_matrix *sums, const ts_matrix *a, const ts_matrix *b, int64_t rows, int64_t depth, int64_t columns, int keeps);

/* Between ranks. */
ts_buffer *ts_create_window(TS_PLACE, int64_t bytes);
int64_t ts_rank(const ts_buffer *window);
int64_t ts_ranks(const ts_buffer *window);
/* The same place as `data`, in another rank's copy. */
void *ts_on_peer(TS_PLACE, const char *name, const ts_buffer *window, void *data, int64_t rank);

/* An element that a core waits for. A collective's has no name. */
typedef struct {
  const char *file;
  int line;
  const char *name;
  const int32_t *element;
  int64_t expected;
  int is_least;
  int64_t rank, axes, index[TS_MOST_AXES];
} ts_signal;
void ts_notify(int32_t *signal, int64_t value, int adds);
void ts_wait_signal(ts_core *core, const ts_signal *signal);
void ts_defer_signal(ts_core *core, const ts_signal *signal);

typedef enum { TS_SUM, TS_PRODUCT, TS_MAXIMUM, TS_MINIMUM } ts_reduction;
typedef struct {
  /* The last two cut what is sent into one share for each rank. */
  enum { TS_BARRIER, TS_ALL_REDUCE, TS_BROADCAST, TS_ALL_GATHER, TS_REDUCE_SCATTER, TS_ALL_TO_ALL } kind;
  ts_type type;
  ts_reduction reduction;
  int64_t root;
  ts_value source, target, sent_counts, received_counts;
} ts_collective;
void ts_collective_on_core(TS_PLACE, ts_core *core, const ts_collective *collective);
void ts_collective_on_host(TS_PLACE, const ts_collective *collective);

extern int64_t ts_most_trips;

TS_INLINE void ts_require(TS_PLACE, int holds, const char *otherwise) {
  if (!holds) ts_fail(file, line, "%s", otherwise);
}

/* How much of a window's axis lies within the part of its array that has bytes. */
TS_INLINE int64_t ts_backed(int64_t start, int64_t length, int64_t backed) {
  return start < 0 ? 0 : ts_max(ts_min(length, backed - start), 0);
}

TS_INLINE int64_t ts_index(TS_PLACE, int64_t index, int64_t length) {
  if (index < 0 || index >= length)
    ts_fail(file, line, "it reaches index %lld of an array of %lld", (long long)index, (long long)length);
  return index;
}

TS_INLINE void ts_count_trip(TS_PLACE, int64_t trips) {
  if (trips > ts_most_trips) ts_fail(file, line, "it does not end within %lld trips (--max-steps)", (long long)ts_most_trips);
}

TS_INLINE int ts_goes_on(TS_PLACE, int64_t counter, int64_t stop, int64_t step) {
  ts_require(file, line, step != 0, "a loop needs a step that is not 0");
  return step > 0 ? counter < stop : counter > stop;
}

/* As on the device, which cuts towards zero. */
TS_INLINE int64_t ts_divide(TS_PLACE, int64_t a, int64_t b) {
  ts_require(file, line, b != 0, "it divides by 0");
  return b == -1 ? -a : a / b;
}

TS_INLINE int64_t ts_rest(TS_PLACE, int64_t a, int64_t b) { return a - ts_divide(file, line, a, b) * b; }

/* As in Python. */
TS_INLINE int64_t ts_floor_divide(TS_PLACE, int64_t a, int64_t b) {
  ts_require(file, line, b != 0, "it divides by 0");
  return b == -1 ? -a : a / b - (a % b != 0 && (a < 0) != (b < 0));
}

TS_INLINE int64_t ts_modulo(TS_PLACE, int64_t a, int64_t b) { return a - ts_floor_divide(file, line, a, b) * b; }

TS_INLINE int64_t ts_power(TS_PLACE, int64_t base, int64_t exponent) {
  int64_t power = 1;
  ts_require(file, line, exponent >= 0, "an integer has no negative power");
  for (; exponent > 0; exponent /= 2, base *= base) power *= exponent % 2 ? base : 1;
  return power;
}
