/* Sorting. It works on records of 8 bytes, greatest value first: the value in the first four, and an index in the rest. */
#include "runtime.h"

typedef struct {
  uint32_t value, index;
} ts_record;

typedef struct {
  const ts_record *next, *end;
} ts_run;

/* A NaN counts as the least. */
static float key_of(const ts_record *record, int64_t width) {
  const float value = width == 2 ? ts_fp16_value((ts_fp16)record->value) : ts_float(record->value);
  return value != value ? -INFINITY : value;
}

/* Room for a result, row by row. The caller frees its data. */
static ts_value undefined_like(const ts_value *like, int64_t *bytes) {
  ts_value packed;
  *bytes = ts_pack(&packed, like);
  /* An FP16 sort makes twice the records that its result has room for. */
  packed.data = memset(ts_resize(0, 2 * *bytes), 0xFF, (size_t)(2 * *bytes));
  return packed;
}

static void give(const ts_value *result, ts_value packed) {
  ts_copy(result, &packed, result->shape);
  free(packed.data);
}

static int comes_first(const ts_record *a, const ts_record *b, int64_t width) {
  return key_of(a, width) > key_of(b, width) || (key_of(a, width) == key_of(b, width) && a->index < b->index);
}

void ts_sort32(const ts_value *result, const ts_value *operands, int64_t block) {
  int64_t bytes, value_bytes, index_bytes, valid_rows = 1;
  const ts_value sorted = undefined_like(result, &bytes);
  const ts_value values = ts_packed_copy(&operands[0], &value_bytes), indices = ts_packed_copy(&operands[1], &index_bytes);
  const int64_t count = value_bytes / values.width, columns = values.shape[values.rank - 1];
  EACH(axis, indices.rank - 1) valid_rows *= indices.valid[axis];
  /* One row of indices serves all the rows. */
  const int has_one_row = valid_rows <= 1 || index_bytes / 4 < count;
  for (int64_t start = 0; start < count; start += block) {
    ts_record *const records = (ts_record *)sorted.data + start;
    /* The device leaves out a block that is not valid throughout. */
    if (start % columns + block > values.valid[values.rank - 1]) continue;
    EACH(at, block) {
      ts_record record = {0, ((uint32_t *)indices.data)[has_one_row ? (start + at) % columns : start + at]};
      int64_t place = at;
      memcpy(&record.value, (char *)values.data + (start + at) * values.width, (size_t)values.width);
      for (; place > 0 && comes_first(&record, &records[place - 1], values.width); place--) records[place] = records[place - 1];
      records[place] = record;
    }
  }
  free(values.data);
  free(indices.data);
  give(result, sorted);
}

/* Of two equal values, that of the earlier run comes first. Gives the end of what it wrote. */
static ts_record *merge(ts_record *to, const ts_record *end, ts_run *runs, int count, int64_t width, int stops_when_one_ends) {
  while (to < end) {
    ts_run *best = 0;
    EACH(at, count)
      if (runs[at].next < runs[at].end && (!best || key_of(runs[at].next, width) > key_of(best->next, width))) best = &runs[at];
    if (!best) break;
    *to++ = *best->next++;
    if (stops_when_one_ends && best->next == best->end) break;
  }
  return to;
}

/* The valid records of its first row. */
static ts_run first_row(const ts_value *packed) {
  const ts_record *const first = packed->data;
  return (ts_run){first, first + packed->valid[packed->rank - 1] * packed->width / (int64_t)sizeof *first};
}

void ts_merge_runs(const ts_value *result, const ts_value *operands, int64_t elements) {
  int64_t bytes;
  const ts_value merged = undefined_like(result, &bytes), input = ts_packed_copy(operands, &bytes);
  const int64_t length = elements * input.width / (int64_t)sizeof(ts_record);
  ts_require(0, 0, elements > 0 && elements % 64 == 0, "`block_len` must be a positive multiple of 64");
  ts_record *to = merged.data;
  for (ts_run rest = first_row(&input); (rest.end - rest.next) / 4 >= length; rest.next += 4 * length) {
    ts_run runs[4];
    EACH(at, 4) runs[at] = (ts_run){rest.next + at * length, rest.next + (at + 1) * length};
    to = merge(to, to + 4 * length, runs, 4, input.width, 0);
  }
  free(input.data);
  give(result, merged);
}

void ts_merge_lists(const ts_value *result, const ts_value *operands, int count, int stops_when_one_ends) {
  int64_t bytes;
  ts_value lists[4];
  ts_run runs[4];
  EACH(at, count) lists[at] = ts_packed_copy(&operands[at], &bytes), runs[at] = first_row(&lists[at]);
  const ts_value merged = undefined_like(result, &bytes);
  ts_record *const to = merged.data;
  merge(to, to + bytes / (int64_t)sizeof *to, runs, count, operands->width, stops_when_one_ends);
  EACH(at, count) free(lists[at].data);
  give(result, merged);
}
