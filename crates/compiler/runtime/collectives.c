/* Collectives. Each rank sets a copy of what it sends aside, and works out its own result once all have done so. */
#include "runtime.h"

static int64_t count_of(const ts_value *value) {
  int64_t count = 1;
  EACH(axis, value->rank) count *= value->shape[axis];
  return count;
}

static ts_value set_aside(const ts_value *value) {
  int64_t bytes;
  return ts_packed_copy(value, &bytes);
}

#define COMBINE(type, value_of, stored, greater, lesser)                                                   \
  EACH(at, count) {                                                                                        \
    const __typeof__(value_of(*(type *)into)) a = value_of(((type *)into)[at]), b = value_of(((const type *)other)[at]); \
    ((type *)into)[at] = stored(how == TS_SUM ? a + b : how == TS_PRODUCT ? a * b : how == TS_MAXIMUM ? greater(a, b) : lesser(a, b)); \
  }                                                                                                        \
  break
#define FP16(value) ts_fp16_nearest(value, TS_EVEN)
#define BF16(value) ts_bf16_nearest(value, TS_EVEN)

static void combine(TS_PLACE, ts_type type, ts_reduction how, void *into, const void *other, int64_t count) {
  switch (type) {
    case TS_FP32: COMBINE(float, (float), (float), ts_greater, ts_lesser);
    case TS_FP16: COMBINE(ts_fp16, ts_fp16_value, FP16, ts_greater, ts_lesser);
    case TS_BF16: COMBINE(ts_bf16, ts_bf16_value, BF16, ts_greater, ts_lesser);
    case TS_INT8: COMBINE(int8_t, (int64_t), (int8_t), ts_max, ts_min);
    case TS_INT16: COMBINE(int16_t, (int64_t), (int16_t), ts_max, ts_min);
    case TS_INT32: COMBINE(int32_t, (int64_t), (int32_t), ts_max, ts_min);
    case TS_INT64: COMBINE(int64_t, (int64_t), (int64_t), ts_max, ts_min);
    default: ts_fail(file, line, "compiled code cannot reduce %s between ranks", ts_type_name(type));
  }
}

/* How many rows each rank has sent to this one. */
static void receive_counts(TS_PLACE, const ts_collective *collective, const ts_window *window, int64_t rank) {
  const ts_value *const counts = &collective->received_counts;
  ts_value packed = set_aside(counts);
  ts_require(file, line, count_of(counts) == window->count && count_of(&window->copies[0].sent[1]) > rank, "it needs one count for each rank");
  EACH(peer, window->count)
    ((int32_t *)packed.data)[peer] = (int32_t)ts_min(((int32_t *)window->copies[peer].sent[1].data)[rank], collective->target.shape[0] / window->count);
  ts_copy(counts, &packed, counts->valid);
  free(packed.data);
}

static void receive(TS_PLACE, const ts_collective *collective, const ts_window *window, int64_t rank) {
  const ts_window_copy *const copies = window->copies;
  const int64_t ranks = window->count, width = collective->target.width, count = count_of(&copies[rank].sent[0]), share = count / ranks;
  const int64_t received = collective->kind == TS_ALL_GATHER ? count * ranks : collective->kind >= TS_REDUCE_SCATTER ? share * ranks : count;
  EACH(peer, ranks)
    ts_require(file, line, copies[peer].sent[0].data && count_of(&copies[peer].sent[0]) == count && copies[peer].sent[0].width == width,
               "the ranks come to this with different shapes, or to different collectives");
  ts_require(file, line, received == count_of(&collective->target), "what the ranks send does not fill the target");

  const ts_value packed = set_aside(&collective->target);
  char *const result = packed.data;
  if (collective->kind == TS_BROADCAST) {
    if (collective->root < 0 || collective->root >= ranks)
      ts_fail(file, line, "there is no rank %lld among %lld", (long long)collective->root, (long long)ranks);
    memcpy(result, copies[collective->root].sent[0].data, (size_t)(count * width));
  } else if (collective->kind == TS_ALL_GATHER) {
    EACH(peer, ranks) memcpy(result + peer * count * width, copies[peer].sent[0].data, (size_t)(count * width));
  } else if (collective->kind == TS_ALL_TO_ALL) {
    EACH(peer, ranks) memcpy(result + peer * share * width, (char *)copies[peer].sent[0].data + rank * share * width, (size_t)(share * width));
  } else {
    const int64_t length = collective->kind == TS_ALL_REDUCE ? count : share, start = collective->kind == TS_ALL_REDUCE ? 0 : rank * share * width;
    memcpy(result + start, (char *)copies[0].sent[0].data + start, (size_t)(length * width));
    for (int64_t peer = 1; peer < ranks; peer++)
      combine(file, line, collective->type, collective->reduction, result + start, (char *)copies[peer].sent[0].data + start, length);
  }
  ts_copy(&collective->target, &packed, packed.valid);
  free(packed.data);
  if (collective->received_counts.data) receive_counts(file, line, collective, window, rank);
}

static void send(const ts_collective *collective, ts_window_copy *own) {
  own->sent[0] = set_aside(&collective->source);
  if (collective->sent_counts.data) own->sent[1] = set_aside(&collective->sent_counts);
}

static void forget(ts_window_copy *own) {
  EACH(at, 2) free(own->sent[at].data);
  memset(own->sent, 0, sizeof own->sent);
}

static void meet(TS_PLACE, ts_core *core, ts_window *window, int64_t rank) {
  const int64_t expected = ++window->copies[rank].meetings * window->count;
  ts_notify(&window->arrivals, 1, 1);
  ts_wait_signal(core, &(ts_signal){file, line, .element = &window->arrivals, .expected = expected, .is_least = 1, .rank = rank});
}

void ts_collective_on_core(TS_PLACE, ts_core *core, const ts_collective *collective) {
  ts_window alone = {&(ts_window_copy){0}, 1, 0};
  ts_window *const window = collective->target.buffer->window ? collective->target.buffer->window : &alone;
  const int64_t rank = ts_rank(collective->target.buffer);
  if (collective->kind == TS_BARRIER) {
    meet(file, line, core, window, rank);
    return;
  }
  send(collective, &window->copies[rank]);
  meet(file, line, core, window, rank);
  receive(file, line, collective, window, rank);
  meet(file, line, core, window, rank);
  forget(&window->copies[rank]);
}

static ts_collective on_device(ts_collective collective, int64_t device) {
  ts_value *const operands[] = {&collective.source, &collective.target, &collective.sent_counts, &collective.received_counts};
  EACH(at, 4) {
    const ts_buffer *const buffer = operands[at]->buffer;
    if (buffer && buffer->window) operands[at]->data = ts_copy_on(buffer, device) + ((char *)operands[at]->data - buffer->data);
  }
  return collective;
}

void ts_collective_on_host(TS_PLACE, const ts_collective *collective) {
  const ts_window *const window = collective->target.buffer->window;
  ts_require(file, line, window && !ts_unfinished_on_chip(), "a collective needs a window, and stands in the host's entry or on a core");
  ts_finish_tasks();
  if (collective->kind == TS_BARRIER) return;
  EACH(rank, window->count) {
    const ts_collective own = on_device(*collective, window->copies[rank].device);
    send(&own, &window->copies[rank]);
  }
  EACH(rank, window->count) {
    const ts_collective own = on_device(*collective, window->copies[rank].device);
    receive(file, line, &own, window, rank);
  }
  EACH(rank, window->count) forget(&window->copies[rank]);
}
