/* The cube. It widens strips of both factors to FP32, and keeps a block of sums in vector registers. Each sum runs
 * through the inner axis in order, so that cutting a product into steps does not change it. */
#include "tilescope.h"

#if defined __AVX512F__
#define LANES 16
#elif defined __AVX__
#define LANES 8
#else
#define LANES 4
#endif
/* Six rows of two vectors leave registers for a row of the right factor, on any of these. */
#define ROWS 6
#define COLUMNS (2 * LANES)
#define DEPTH 256
#define HEIGHT (22 * ROWS)

#ifdef __F16C__
#include <immintrin.h>
#endif

typedef float vector __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float))));

TS_INLINE void widen_run(float *restrict to, const ts_matrix *of, int64_t start, int64_t step, int64_t count) {
  const uint16_t *const halves = (const uint16_t *)of->data + start;
  int64_t at = 0;
#ifdef __F16C__
  for (; of->type == TS_FP16 && step == 1 && at + 8 <= count; at += 8)
    _mm256_storeu_ps(to + at, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(halves + at))));
#endif
  if (of->type == TS_FP32) for (; at < count; at++) to[at] = ((const float *)of->data)[start + at * step];
  else if (of->type == TS_FP16) for (; at < count; at++) to[at] = ts_fp16_value(halves[at * step]);
  else for (; at < count; at++) to[at] = ts_bf16_value(halves[at * step]);
}

TS_INLINE void widen(float *restrict to, const ts_matrix *of, int64_t row, int64_t column, int64_t count) {
  const int64_t start = row * of->row_stride + column * of->column_stride;
  if (of->column_stride == 1) widen_run(to, of, start, 1, count);
  else widen_run(to, of, start, of->column_stride, count);
}

static __attribute__((noinline)) void multiply_block(float *sums, int64_t stride, const float *a, const float *b, int64_t depth) {
  vector left[ROWS], right[ROWS];
  EACH(row, ROWS) left[row] = *(vector *)(sums + row * stride), right[row] = *(vector *)(sums + row * stride + LANES);
  EACH(at, depth) {
    const vector first = *(const vector *)(b + at * COLUMNS), second = *(const vector *)(b + at * COLUMNS + LANES);
    EACH(row, ROWS) left[row] += a[row * DEPTH + at] * first, right[row] += a[row * DEPTH + at] * second;
  }
  EACH(row, ROWS) *(vector *)(sums + row * stride) = left[row], *(vector *)(sums + row * stride + LANES) = right[row];
}

/* A block at an edge goes through one of full size. */
static void multiply_edge(float *sums, int64_t stride, const float *a, const float *b, int64_t depth, int64_t rows, int64_t columns) {
  float block[ROWS * COLUMNS] = {0};
  EACH(row, rows) EACH(column, columns) block[row * COLUMNS + column] = sums[row * stride + column];
  multiply_block(block, COLUMNS, a, b, depth);
  EACH(row, rows) EACH(column, columns) sums[row * stride + column] = block[row * COLUMNS + column];
}

void ts_product(ts_matrix sums, ts_matrix a, ts_matrix b, int64_t rows, int64_t depth, int64_t columns, int keeps) {
  float strip_of_a[HEIGHT * DEPTH] __attribute__((aligned(64))), strip_of_b[DEPTH * COLUMNS] __attribute__((aligned(64)));
  float *const out = sums.data;
  if (!keeps) EACH(row, rows) memset(out + row * sums.row_stride, 0, (size_t)columns * sizeof *out);
  for (int64_t top = 0; top < rows; top += HEIGHT) {
    for (int64_t inner = 0; inner < depth; inner += DEPTH) {
      const int64_t height = ts_min(HEIGHT, rows - top), deep = ts_min(DEPTH, depth - inner);
      EACH(row, height) widen(strip_of_a + row * DEPTH, &a, top + row, inner, deep);
      for (int64_t row = height; row % ROWS; row++) memset(strip_of_a + row * DEPTH, 0, (size_t)deep * sizeof *out);
      for (int64_t left = 0; left < columns; left += COLUMNS) {
        const int64_t width = ts_min(COLUMNS, columns - left);
        if (width < COLUMNS) memset(strip_of_b, 0, sizeof strip_of_b);
        if (width < COLUMNS) EACH(at, deep) widen(strip_of_b + at * COLUMNS, &b, inner + at, left, width);
        else EACH(at, deep) widen(strip_of_b + at * COLUMNS, &b, inner + at, left, COLUMNS);
        for (int64_t row = 0; row < height; row += ROWS) {
          float *const block = out + (top + row) * sums.row_stride + left;
          if (width == COLUMNS && row + ROWS <= height) multiply_block(block, sums.row_stride, strip_of_a + row * DEPTH, strip_of_b, deep);
          else multiply_edge(block, sums.row_stride, strip_of_a + row * DEPTH, strip_of_b, deep, ts_min(ROWS, height - row), width);
        }
      }
    }
  }
}
