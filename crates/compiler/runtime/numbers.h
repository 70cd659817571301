/* Arithmetic on elements, as tilescope's interpreter defines it. Most of it has no branch, so that loops vectorise. */
#include <math.h>
#include <stdint.h>
#include <string.h>

typedef uint16_t ts_fp16;
typedef uint16_t ts_bf16;
typedef enum { TS_EVEN, TS_AWAY, TS_FLOOR, TS_CEILING, TS_TRUNCATE, TS_ODD } ts_rounding;

#define TS_INLINE static inline __attribute__((always_inline, unused))

TS_INLINE uint32_t ts_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

TS_INLINE float ts_float(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

TS_INLINE float ts_bf16_value(ts_bf16 bits) { return ts_float((uint32_t)bits << 16); }

TS_INLINE float ts_fp16_value(ts_fp16 bits) {
  const int32_t size = bits & 0x7FFF;
  const uint32_t normal = ((uint32_t)size << 13) + (size < 0x7C00 ? 112u << 23 : 224u << 23);
  return ts_float((size < 0x400 ? ts_bits((float)size * 0x1p-24f) : normal) | (uint32_t)(bits & 0x8000) << 16);
}

/* Drops the low bits of a number that is not negative. Only TS_EVEN and TS_AWAY. */
TS_INLINE uint32_t ts_shortened(uint32_t bits, int dropped, ts_rounding mode) {
  return (bits + (1u << (dropped - 1)) - (mode == TS_EVEN ? ~bits >> dropped & 1 : 0)) >> dropped;
}

TS_INLINE ts_bf16 ts_bf16_nearest(float value, ts_rounding mode) {
  return (ts_bf16)(value != value ? ts_bits(value) >> 16 | 0x40 : ts_shortened(ts_bits(value), 16, mode));
}

TS_INLINE ts_fp16 ts_fp16_nearest(float value, ts_rounding mode) {
  const int32_t size = (int32_t)(ts_bits(value) & 0x7FFFFFFF);
  const float units = ts_float((uint32_t)(size < 113 << 23 ? size : 0)) * 0x1p24f;
  const int32_t whole = (int32_t)units;
  const float rest = units - (float)whole;
  const uint32_t small = (uint32_t)(whole + ((rest > 0.5f) | ((rest == 0.5f) & (mode == TS_EVEN ? whole : 1))));
  const uint32_t finite = size < 113 << 23 ? small : ts_shortened((uint32_t)size - (112u << 23), 13, mode);
  return (ts_fp16)((size > 0x7F800000 ? 0x7E00 : size >= 143 << 23 ? 0x7C00 : finite) | (ts_bits(value) >> 16 & 0x8000));
}

TS_INLINE double ts_whole(double value, ts_rounding mode) {
  switch (mode) {
    case TS_EVEN: return nearbyint(value);
    case TS_AWAY: return round(value);
    case TS_FLOOR: return floor(value);
    case TS_CEILING: return ceil(value);
    case TS_ODD: return trunc(value) + (value != trunc(value) && fmod(trunc(value), 2) == 0 ? copysign(1, value) : 0);
    default: return trunc(value);
  }
}

/* To a float with this many digits after the point. */
static inline float ts_round(double value, ts_rounding mode, int digits, int least_exponent, double greatest) {
  if (!isfinite(value) || value == 0) return (float)value;
  const double unit = ldexp(1, (ilogb(value) > least_exponent ? ilogb(value) : least_exponent) - digits);
  const double rounded = ts_whole(value / unit, mode) * unit;
  const int stays_finite = mode == TS_FLOOR ? value > 0 : mode == TS_CEILING ? value < 0 : mode > TS_AWAY;
  return (float)(fabs(rounded) <= greatest ? rounded : copysign(stays_finite ? greatest : INFINITY, value));
}

TS_INLINE float ts_fp16_round(double value, ts_rounding mode) { return ts_round(value, mode, 10, -14, 65504); }
TS_INLINE float ts_bf16_round(double value, ts_rounding mode) { return ts_round(value, mode, 7, -126, 0x1.FEp127); }
TS_INLINE float ts_fp32_round(double value, ts_rounding mode) { return ts_round(value, mode, 23, -126, 0x1.FFFFFEp127); }

TS_INLINE int64_t ts_saturate(double value, ts_rounding mode, int64_t least, int64_t greatest) {
  const double whole = ts_whole(value, mode);
  return whole != whole ? 0 : whole <= (double)least ? least : whole >= (double)greatest ? greatest : (int64_t)whole;
}

TS_INLINE int64_t ts_min(int64_t a, int64_t b) { return a < b ? a : b; }
TS_INLINE int64_t ts_max(int64_t a, int64_t b) { return a > b ? a : b; }
TS_INLINE int64_t ts_abs(int64_t a) { return a < 0 ? -a : a; }
TS_INLINE int64_t ts_positive(int64_t a) { return ts_max(a, 0); }
TS_INLINE int64_t ts_leak_integer(int64_t a, int64_t b) { return a > 0 ? a : a * b; }
/* Padding may hold any divisor or shift, so none of these fails. */
TS_INLINE int64_t ts_quotient(int64_t a, int64_t b) { return b == 0 || (a == INT64_MIN && b == -1) ? -1 : a / b; }
TS_INLINE int64_t ts_remainder(int64_t a, int64_t b) { return b == 0 || (a == INT64_MIN && b == -1) ? -1 : a % b; }
TS_INLINE int64_t ts_shift_left(int64_t a, int64_t b) { return (uint32_t)b < 64 ? (int64_t)((uint64_t)a << (uint32_t)b) : 0; }
TS_INLINE int64_t ts_shift_right(int64_t a, int64_t b) { return a >> ((uint32_t)b < 63 ? (uint32_t)b : 63); }
TS_INLINE int ts_bit(const void *row, int64_t at) { return ((const uint8_t *)row)[at / 8] >> at % 8 & 1; }

/* Unlike C's own, these keep a NaN. */
TS_INLINE float ts_greater(float a, float b) { return (a != a) | (a >= b) ? a : b; }
TS_INLINE float ts_lesser(float a, float b) { return (a != a) | (a <= b) ? a : b; }
TS_INLINE float ts_relu(float a) { return a < 0 ? 0 : a; }
TS_INLINE float ts_leak(float a, float b) { return a > 0 ? a : a * b; }
TS_INLINE double ts_real_modulo(double a, double b) { return a - b * floor(a / b); }

/* 2^n times the Taylor series of what is left, which lies within ln(2)/2 of 0. The scale is applied in two steps, so
 * that results near either end of the range come out right. */
TS_INLINE float ts_exp(float x) {
  const float above = x < -104.0f ? -104.0f : x, held = above > 89.0f ? 89.0f : above;
  const float shifted = held * 1.44269504f + 0x1.8p23f, n = shifted - 0x1.8p23f;
  const float r = held - n * 0.693145752f - n * 1.42860677e-6f;
  const float tail = 1 / 6.0f + r * (1 / 24.0f + r * (1 / 120.0f + r * (1 / 720.0f + r * (1 / 5040.0f))));
  const int32_t power = (int32_t)(ts_bits(shifted) - ts_bits(0x1.8p23f)), half = power >> 1;
  const float series = 1 + r * (1 + r * (0.5f + r * tail));
  return series * ts_float((uint32_t)(half + 127) << 23) * ts_float((uint32_t)(power - half + 127) << 23);
}

/* Each of these keeps a partial result in each lane of a vector. */
#define TS_LANES 16
#define TS_ROW_FOLD(name, type, neutral, empty, fold)                                  \
  static __attribute__((noinline, unused)) float name(const float *row, int64_t length) { \
    type lanes[TS_LANES];                                                              \
    int64_t at = 0;                                                                    \
    for (int lane = 0; lane < TS_LANES; lane++) lanes[lane] = neutral;                 \
    for (; at + TS_LANES <= length; at += TS_LANES)                                    \
      _Pragma("GCC unroll 1") for (int lane = 0; lane < TS_LANES; lane++)              \
        lanes[lane] = fold(lanes[lane], row[at + lane]);                               \
    for (; at < length; at++) lanes[at % TS_LANES] = fold(lanes[at % TS_LANES], row[at]); \
    for (int lane = 1; lane < TS_LANES; lane++) lanes[0] = fold(lanes[0], lanes[lane]); \
    return length > 0 ? (float)lanes[0] : empty;                                       \
  }
TS_INLINE double ts_sum(double a, double b) { return a + b; }
TS_ROW_FOLD(ts_row_sum, double, 0, 0, ts_sum)
TS_ROW_FOLD(ts_row_max, float, -INFINITY, NAN, ts_greater)
TS_ROW_FOLD(ts_row_min, float, INFINITY, NAN, ts_lesser)
