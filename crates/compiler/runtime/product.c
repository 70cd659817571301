/* The cube. It packs strips of both factors as FP32, and keeps a block of sums in vector registers. Each sum runs
 * through the inner axis in order, so that cutting a product into steps does not change it.
 *
 * INT8 takes the same way. A strip's sum of products is below 2^24, so FP32 holds it exactly. */
#include "tilescope.h"

/* A block has two vectors in each row, and leaves registers for a row of the right factor. */
#if defined __AVX512F__
#define LANES 16
#define ROWS 8
#elif defined __AVX__
#define LANES 8
#define ROWS 6
#elif defined __aarch64__
#define LANES 4
#define ROWS 8
#else
#define LANES 4
#define ROWS 6
#endif
#define COLUMNS (2 * LANES)
#define DEPTH 256
/* A strip holds a whole tile of 128 rows, the usual height, so that the right factor is packed only once for it. */
#define HEIGHT ((128 + ROWS - 1) / ROWS * ROWS)
/* Rows that lie a power of two apart would fall into one set of the cache. */
#define PITCH (DEPTH + 16)
#define UNROLLED _Pragma("GCC unroll 8")

#ifdef __F16C__
#include <immintrin.h>
#endif

typedef float vector __attribute__((vector_size(LANES * 4), aligned(4)));
typedef int32_t integers __attribute__((vector_size(LANES * 4), aligned(4)));

TS_INLINE void widen_run(float *restrict to, ts_type type, const void *data, int64_t start, int64_t step, int64_t count) {
  const uint16_t *const halves = (const uint16_t *)data + start;
  int64_t at = 0;
#ifdef __F16C__
  for (; type == TS_FP16 && step == 1 && at + 8 <= count; at += 8)
    _mm256_storeu_ps(to + at, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(halves + at))));
#endif
  if (type == TS_FP32) for (; at < count; at++) to[at] = ((const float *)data)[start + at * step];
  else if (type == TS_FP16) for (; at < count; at++) to[at] = ts_fp16_value(halves[at * step]);
  else if (type == TS_BF16) for (; at < count; at++) to[at] = ts_bf16_value(halves[at * step]);
  else for (; at < count; at++) to[at] = ((const int8_t *)data)[start + at * step];
}

TS_INLINE void pack_of(ts_type type, float *to, int64_t pitch, ts_matrix of, int64_t start, int64_t rows, int64_t columns) {
  if (of.column_stride != 1) EACH(row, rows) widen_run(to + row * pitch, type, of.data, start + row * of.row_stride, of.column_stride, columns);
  else if (columns == COLUMNS) EACH(row, rows) widen_run(to + row * pitch, type, of.data, start + row * of.row_stride, 1, COLUMNS);
  else EACH(row, rows) widen_run(to + row * pitch, type, of.data, start + row * of.row_stride, 1, columns);
}

static void pack(float *to, int64_t pitch, const ts_matrix *of, int64_t top, int64_t left, int64_t rows, int64_t columns) {
  const int64_t start = top * of->row_stride + left * of->column_stride;
  if (of->type == TS_FP32) pack_of(TS_FP32, to, pitch, *of, start, rows, columns);
  else if (of->type == TS_FP16) pack_of(TS_FP16, to, pitch, *of, start, rows, columns);
  else if (of->type == TS_BF16) pack_of(TS_BF16, to, pitch, *of, start, rows, columns);
  else pack_of(TS_INT8, to, pitch, *of, start, rows, columns);
}

/* What becomes of the sums that are there. */
typedef struct { int keeps, is_integer; } ts_summing;

TS_INLINE void multiply_block(int rows, float *sums, int64_t stride, const float *a, const float *b, int64_t depth, ts_summing summing) {
  vector block[ROWS][2];
  UNROLLED EACH(row, rows) UNROLLED EACH(half, 2)
    block[row][half] = summing.keeps && !summing.is_integer ? *(vector *)(sums + row * stride + half * LANES) : (vector){0};
  EACH(at, depth) {
    const vector first = *(const vector *)(b + at * COLUMNS), second = *(const vector *)(b + at * COLUMNS + LANES);
    UNROLLED EACH(row, rows) block[row][0] += a[row * PITCH + at] * first, block[row][1] += a[row * PITCH + at] * second;
  }
  UNROLLED EACH(row, rows) UNROLLED EACH(half, 2) {
    void *const place = sums + row * stride + half * LANES;
    if (!summing.is_integer) *(vector *)place = block[row][half];
    else *(integers *)place = __builtin_convertvector(block[row][half], integers) + (summing.keeps ? *(integers *)place : (integers){0});
  }
}

static void multiply_strip(float *sums, int64_t stride, const float *a, const float *b, int64_t rows, int64_t depth, ts_summing summing) {
  /* A single row waits for each of its sums, so eight last rows go as four and four, not as six and two. */
  const int64_t last_rows = ROWS == 6 && rows % 6 == 2 ? 8 : 0;
  int64_t row = 0;
  for (; row + ROWS <= rows - last_rows; row += ROWS) multiply_block(ROWS, sums + row * stride, stride, a + row * PITCH, b, depth, summing);
  for (; row + 4 <= rows; row += 4) multiply_block(4, sums + row * stride, stride, a + row * PITCH, b, depth, summing);
  for (; row < rows; row++) multiply_block(1, sums + row * stride, stride, a + row * PITCH, b, depth, summing);
}

void ts_product(const ts_matrix *sums, const ts_matrix *a, const ts_matrix *b, int64_t rows, int64_t depth, int64_t columns, int keeps) {
  float strip_of_a[HEIGHT * PITCH] __attribute__((aligned(64))), strip_of_b[DEPTH * COLUMNS] __attribute__((aligned(64)));
  float edge[HEIGHT * COLUMNS] __attribute__((aligned(64)));
  const int64_t stride = sums->row_stride;
  for (int64_t top = 0; top < rows; top += HEIGHT) {
    for (int64_t inner = 0; inner < ts_max(depth, 1); inner += DEPTH) {
      const int64_t height = ts_min(HEIGHT, rows - top), deep = ts_max(ts_min(DEPTH, depth - inner), 0);
      const ts_summing summing = {keeps || inner > 0, sums->type != TS_FP32};
      pack(strip_of_a, PITCH, a, top, inner, height, deep);
      for (int64_t left = 0; left < columns; left += COLUMNS) {
        const int64_t width = ts_min(COLUMNS, columns - left);
        float *const own = (float *)sums->data + top * stride + left;
        if (width == COLUMNS) {
          pack(strip_of_b, COLUMNS, b, inner, left, deep, COLUMNS);
          multiply_strip(own, stride, strip_of_a, strip_of_b, height, deep, summing);
          continue;
        }
        /* The last columns go through a strip of full width. */
        memset(strip_of_b, 0, (size_t)deep * COLUMNS * sizeof *edge);
        memset(edge, 0, (size_t)height * COLUMNS * sizeof *edge);
        pack(strip_of_b, COLUMNS, b, inner, left, deep, width);
        ts_copy_plane(sizeof *edge, edge, COLUMNS, 1, own, stride, 1, height, width);
        multiply_strip(edge, COLUMNS, strip_of_a, strip_of_b, height, deep, summing);
        ts_copy_plane(sizeof *edge, own, stride, 1, edge, COLUMNS, 1, height, width);
      }
    }
  }
}
