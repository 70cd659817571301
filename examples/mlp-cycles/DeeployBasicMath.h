/* The few kernels that this example's Network.c calls. Deeploy's own come with its repository, and not with its wheel. */
#ifndef EXAMPLE_KERNELS_H
#define EXAMPLE_KERNELS_H
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef float float32_t;
#define BEGIN_SINGLE_CORE if (core_id == 0) {
#define END_SINGLE_CORE }
#define SINGLE_CORE if (core_id == 0)
#define deeploy_malloc(size) malloc(size)
#define deeploy_free(pointer) free(pointer)
uint32_t getCycles(void);

static inline void MatMul_fp32_fp32_fp32(const float *left, const float *right, float *product, int rows, int inner, int columns) {
  for (int row = 0; row < rows; row++) {
    for (int column = 0; column < columns; column++) {
      float sum = 0;
      for (int step = 0; step < inner; step++) sum += left[row * inner + step] * right[step * columns + column];
      product[row * columns + column] = sum;
    }
  }
}

static inline void Relu_fp32_fp32(const float *in, float *out, int size) {
  for (int at = 0; at < size; at++) out[at] = in[at] > 0 ? in[at] : 0;
}

static inline void Softmax_fp32_fp32(const float *in, float *out, int size, int columns) {
  for (int start = 0; start < size; start += columns) {
    float total = 0;
    for (int at = start; at < start + columns; at++) total += out[at] = expf(in[at]);
    for (int at = start; at < start + columns; at++) out[at] /= total;
  }
}
#endif
