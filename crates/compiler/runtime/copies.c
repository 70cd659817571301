/* Copies between tensors and tiles, bit for bit. */
#include "runtime.h"

#define CACHE_LINE 64
/* The processor does not foresee rows that lie pages apart. */
#define PREFETCHED_BYTES 4096

/* Strides count elements. */
typedef struct {
  void *data;
  int64_t row_stride, column_stride;
} ts_plane;

typedef uint8_t bytes16 __attribute__((vector_size(16), aligned(1)));

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (bytes16){__VA_ARGS__})
#endif
/* Which byte of two vectors comes to a place when the elements of their low or high halves alternate. */
#define ZIPPED(at, width, half) ((at) / (width) % 2 * 16 + (half) * 8 + (at) / (2 * (width)) * (width) + (at) % (width))
#define FOUR(at, ...) ZIPPED(at, __VA_ARGS__), ZIPPED(at + 1, __VA_ARGS__), ZIPPED(at + 2, __VA_ARGS__), ZIPPED(at + 3, __VA_ARGS__)
#define ZIP(a, b, ...) SHUFFLE(a, b, FOUR(0, __VA_ARGS__), FOUR(4, __VA_ARGS__), FOUR(8, __VA_ARGS__), FOUR(12, __VA_ARGS__))
#define UNROLLED _Pragma("GCC unroll 16")

/* Copies whole squares of 16 bytes a side from columns to rows. Zipping the first half of a square's lines with the
 * second, once for each bit of their number, turns it. */
#define TRANSPOSE(name, width)                                                                               \
  static void name(char *to, int64_t to_pitch, const char *from, int64_t from_pitch, int64_t rows, int64_t columns) { \
    enum { SIDE = 16 / width };                                                                              \
    EACH(top, rows / SIDE) EACH(left, columns / SIDE) {                                                      \
      bytes16 lines[SIDE], zipped[SIDE];                                                                     \
      UNROLLED EACH(at, SIDE) lines[at] = *(const bytes16 *)(from + (left * SIDE + at) * from_pitch + top * 16); \
      UNROLLED EACH(step, __builtin_ctz(SIDE)) {                                                             \
        UNROLLED EACH(at, SIDE / 2) {                                                                        \
          zipped[2 * at] = ZIP(lines[at], lines[at + SIDE / 2], width, 0);                                   \
          zipped[2 * at + 1] = ZIP(lines[at], lines[at + SIDE / 2], width, 1);                               \
        }                                                                                                    \
        UNROLLED EACH(at, SIDE) lines[at] = zipped[at];                                                      \
      }                                                                                                      \
      UNROLLED EACH(at, SIDE) *(bytes16 *)(to + (top * SIDE + at) * to_pitch + left * 16) = lines[at];       \
    }                                                                                                        \
  }
TRANSPOSE(transpose_8_bits, 1)
TRANSPOSE(transpose_16_bits, 2)
TRANSPOSE(transpose_32_bits, 4)

TS_INLINE void copy_elements_of(int64_t width, ts_plane to, ts_plane from, int64_t rows, int64_t columns) {
  EACH(row, rows) EACH(column, columns)
    memcpy((char *)to.data + (row * to.row_stride + column * to.column_stride) * width,
           (char *)from.data + (row * from.row_stride + column * from.column_stride) * width, (size_t)width);
}

static void copy_elements(int64_t width, ts_plane to, ts_plane from, int64_t rows, int64_t columns) {
  if (width == 1) copy_elements_of(1, to, from, rows, columns);
  else if (width == 2) copy_elements_of(2, to, from, rows, columns);
  else if (width == 4) copy_elements_of(4, to, from, rows, columns);
  else copy_elements_of(8, to, from, rows, columns);
}

static void copy_rows(char *to, int64_t to_pitch, const char *from, int64_t from_pitch, int64_t rows, int64_t bytes) {
  if (to_pitch == bytes && from_pitch == bytes) {
    memmove(to, from, (size_t)(rows * bytes));
    return;
  }
  const int64_t ahead = PREFETCHED_BYTES / bytes;
  EACH(row, rows) {
    if (row + ahead < rows && ahead > 0)
      for (int64_t at = 0; at < bytes; at += CACHE_LINE) __builtin_prefetch(from + (row + ahead) * from_pitch + at);
    memmove(to + row * to_pitch, from + row * from_pitch, (size_t)bytes);
  }
}

static ts_plane turned(ts_plane plane) { return (ts_plane){plane.data, plane.column_stride, plane.row_stride}; }

static ts_plane part_of(ts_plane plane, int64_t width, int64_t row, int64_t column) {
  plane.data = (char *)plane.data + (row * plane.row_stride + column * plane.column_stride) * width;
  return plane;
}

static void copy_plane(int64_t width, ts_plane to, ts_plane from, int64_t rows, int64_t columns) {
  if (to.column_stride == 1 && from.column_stride == 1) {
    copy_rows(to.data, to.row_stride * width, from.data, from.row_stride * width, rows, columns * width);
  } else if (to.column_stride == 1 && from.row_stride == 1 && width < 8) {
    const int64_t side = 16 / width, whole_rows = rows / side * side, whole_columns = columns / side * side;
    (width == 1 ? transpose_8_bits : width == 2 ? transpose_16_bits : transpose_32_bits)(
        to.data, to.row_stride * width, from.data, from.column_stride * width, rows, columns);
    copy_elements(width, part_of(to, width, 0, whole_columns), part_of(from, width, 0, whole_columns), whole_rows, columns - whole_columns);
    copy_elements(width, part_of(to, width, whole_rows, 0), part_of(from, width, whole_rows, 0), rows - whole_rows, columns);
  } else {
    copy_elements(width, to, from, rows, columns);
  }
}

void ts_copy_plane(int64_t width, void *to_data, int64_t to_row_stride, int64_t to_column_stride, const void *from_data,
                   int64_t from_row_stride, int64_t from_column_stride, int64_t rows, int64_t columns) {
  const ts_plane to = {to_data, to_row_stride, to_column_stride}, from = {(void *)from_data, from_row_stride, from_column_stride};
  if (rows <= 0 || columns <= 0) return;
  if (to.row_stride == 1 && to.column_stride != 1) copy_plane(width, turned(to), turned(from), columns, rows);
  else copy_plane(width, to, from, rows, columns);
}

static void copy_axis(char *to, const char *from, const ts_value *sides[2], const int64_t *extents, int64_t axis) {
  const int64_t width = sides[0]->width, axes = sides[0]->rank - axis;
  const int64_t *const to_strides = sides[0]->strides + axis, *const from_strides = sides[1]->strides + axis;
  if (axes == 0)
    memcpy(to, from, (size_t)width);
  else if (axes == 1)
    ts_copy_plane(width, to, 0, to_strides[0], from, 0, from_strides[0], 1, extents[axis]);
  else if (axes == 2)
    ts_copy_plane(width, to, to_strides[0], to_strides[1], from, from_strides[0], from_strides[1], extents[axis], extents[axis + 1]);
  else
    EACH(at, extents[axis]) copy_axis(to + at * to_strides[0] * width, from + at * from_strides[0] * width, sides, extents, axis + 1);
}

void ts_copy(const ts_value *to, const ts_value *from, const int64_t *extents) {
  copy_axis(to->data, from->data, (const ts_value *[]){to, from}, extents, 0);
}

int64_t ts_pack(ts_value *packed, const ts_value *like) {
  int64_t count = 1;
  *packed = *like;
  packed->data = 0;
  for (int64_t axis = like->rank; axis-- > 0; count *= like->shape[axis]) packed->strides[axis] = count;
  return count * like->width;
}

ts_value ts_packed_copy(const ts_value *of, int64_t *bytes) {
  ts_value packed;
  *bytes = ts_pack(&packed, of);
  packed.data = memset(ts_resize(0, *bytes), 0xFF, (size_t)*bytes);
  ts_copy(&packed, of, of->valid);
  return packed;
}
