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

/* HF8 spends more bits on the exponent the further that is from 0. */
#define TS_TAPERED (-1)

/* To a float with this many digits after the point. */
static inline float ts_round(double value, ts_rounding mode, int digits, int least_exponent, double greatest, double overflow) {
  if (!isfinite(value) || value == 0) return (float)(isinf(value) ? copysign(overflow, value) : value);
  const int exponent = ilogb(value) > least_exponent ? ilogb(value) : least_exponent, size = exponent < 0 ? -exponent : exponent;
  const double unit = ldexp(1, exponent - (digits != TS_TAPERED ? digits : (size < 4) + (size < 8) + (size < 16)));
  const double rounded = ts_whole(value / unit, mode) * unit;
  const int stays_finite = mode == TS_FLOOR ? value > 0 : mode == TS_CEILING ? value < 0 : mode > TS_AWAY;
  return (float)(fabs(rounded) <= greatest ? rounded : copysign(stays_finite ? greatest : overflow, value));
}

TS_INLINE float ts_fp16_round(double value, ts_rounding mode) { return ts_round(value, mode, 10, -14, 65504, INFINITY); }
TS_INLINE float ts_bf16_round(double value, ts_rounding mode) { return ts_round(value, mode, 7, -126, 0x1.FEp127, INFINITY); }

/* What a double cannot hold is rounded to odd, so that a second rounding gives what a single one would. */
TS_INLINE double ts_odd_double(int64_t value) {
  const int is_exact = value > -(INT64_C(1) << 53) && value < INT64_C(1) << 53;
  return (double)(is_exact ? value : (value | ((value & 2047) + 2047)) & ~INT64_C(2047));
}

/* Any mode but TS_EVEN. It drops the 29 digits that a double has more. */
TS_INLINE float ts_fp32_of_integer(double value, ts_rounding mode) {
  const uint64_t unit = UINT64_C(1) << 29;
  const int grows = mode == TS_FLOOR ? value < 0 : mode == TS_CEILING && value > 0;
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  if (mode == TS_ODD) bits |= ((bits & (unit - 1)) + unit - 1) & unit;
  bits = (bits + (mode == TS_AWAY ? unit / 2 : grows ? unit - 1 : 0)) & -unit;
  memcpy(&value, &bits, sizeof bits);
  return (float)value;
}

typedef struct {
  float values[256];
  uint8_t ordered[256];
} ts_small_float;

/* The code of the least value that is not below a rounded one. -0 counts as below 0. */
static inline uint8_t ts_code_of(float value, const ts_small_float *type, int count) {
  int low = 0, high = count - 1;
  while (low < high) {
    const int middle = (low + high) / 2;
    const float known = type->values[type->ordered[middle]];
    if (known < value || (known == value && signbit(known) && !signbit(value))) low = middle + 1;
    else high = middle;
  }
  return type->ordered[low];
}

#define TS_SMALL_FLOAT(name, digits, least_exponent, greatest, overflow, nan, count, ...)               \
  typedef uint8_t name;                                                                                 \
  static const ts_small_float name##_table __attribute__((unused)) = {__VA_ARGS__};                     \
  TS_INLINE float name##_value(name bits) { return name##_table.values[bits]; }                         \
  TS_INLINE float name##_round(double value, ts_rounding mode) {                                        \
    return ts_round(value, mode, digits, least_exponent, greatest, overflow);                           \
  }                                                                                                     \
  TS_INLINE name name##_nearest(float rounded, ts_rounding mode) {                                      \
    return (void)mode, rounded != rounded ? nan : ts_code_of(rounded, &name##_table, count);            \
  }
#include "small_floats.h"

/* Of two 4-bit elements, the first is in the low half of their byte. */
typedef uint8_t ts_int4, ts_uint4;
TS_INLINE uint8_t ts_nibble(const uint8_t *data, int64_t at) { return data[at / 2] >> at % 2 * 4 & 15; }
TS_INLINE void ts_set_nibble(uint8_t *data, int64_t at, uint8_t bits) {
  data[at / 2] = (uint8_t)((data[at / 2] & 0xF0 >> at % 2 * 4) | (bits & 15) << at % 2 * 4);
}
TS_INLINE int64_t ts_uint4_value(int64_t bits) { return bits & 15; }
TS_INLINE int64_t ts_int4_value(int64_t bits) { return ((bits & 15) ^ 8) - 8; }

TS_INLINE int64_t ts_saturate(double value, ts_rounding mode, int64_t least, int64_t greatest) {
  const double whole = ts_whole(value, mode);
  return whole != whole ? 0 : whole <= (double)least ? least : whole >= (double)greatest ? greatest : (int64_t)whole;
}

/* The usual case of that, without doubles. */
TS_INLINE int32_t ts_int32_of_float(float value, ts_rounding mode) {
  const float whole = mode == TS_EVEN ? rintf(value)
                    : mode == TS_AWAY ? truncf(value + copysignf(0x1.FFFFFEp-2f, value))
                    : mode == TS_FLOOR ? floorf(value)
                    : mode == TS_CEILING ? ceilf(value)
                    : mode == TS_ODD ? (float)ts_whole(value, mode) : value;
  const int32_t within = (int32_t)(fabsf(whole) < 0x1p31f ? whole : 0);
  return whole >= 0x1p31f ? INT32_MAX : whole <= -0x1p31f ? INT32_MIN : within;
}

TS_INLINE int64_t ts_min(int64_t a, int64_t b) { return a < b ? a : b; }
TS_INLINE int64_t ts_max(int64_t a, int64_t b) { return a > b ? a : b; }
TS_INLINE int64_t ts_abs(int64_t a) { return a < 0 ? -a : a; }
TS_INLINE int64_t ts_positive(int64_t a) { return ts_max(a, 0); }
TS_INLINE int64_t ts_leak_integer(int64_t a, int64_t b) { return a > 0 ? a : a * b; }
/* Padding may hold any divisor or shift, so none of these fails. */
TS_INLINE int64_t ts_quotient(int64_t a, int64_t b) { return b == 0 || (a == INT64_MIN && b == -1) ? -1 : a / b; }
TS_INLINE int64_t ts_fmod_integer(int64_t a, int64_t b) { return b == 0 || (a == INT64_MIN && b == -1) ? -1 : a % b; }
TS_INLINE int64_t ts_rem_integer(int64_t a, int64_t b) {
  const int64_t rest = ts_fmod_integer(a, b);
  return b != 0 && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}
TS_INLINE int64_t ts_shift_left(int64_t a, int64_t b) { return (uint32_t)b < 64 ? (int64_t)((uint64_t)a << (uint32_t)b) : 0; }
TS_INLINE int64_t ts_shift_right(int64_t a, int64_t b) { return a >> ((uint32_t)b < 63 ? (uint32_t)b : 63); }
TS_INLINE int ts_bit(const void *row, int64_t at) { return ((const uint8_t *)row)[at / 8] >> at % 8 & 1; }

/* Unlike C's own, these keep a NaN. */
TS_INLINE float ts_greater(float a, float b) { return (a != a) | (a >= b) ? a : b; }
TS_INLINE float ts_lesser(float a, float b) { return (a != a) | (a <= b) ? a : b; }
TS_INLINE float ts_relu(float a) { return a < 0 ? 0 : a; }
TS_INLINE float ts_leak(float a, float b) { return a > 0 ? a : a * b; }
TS_INLINE double ts_real_max(double a, double b) { return (a != a) | (a >= b) ? a : b; }
TS_INLINE double ts_real_min(double a, double b) { return (a != a) | (a <= b) ? a : b; }

/* The device rounds each step, so neither remainder is exact. `volatile` keeps the product from being fused. */
TS_INLINE float ts_fmod(float a, float b) {
  const volatile float whole = truncf(a / b) * b;
  return a - whole;
}
TS_INLINE float ts_rem(float a, float b) {
  const volatile float whole = floorf(a / b) * b;
  return (a - whole) * b < 0 ? a - whole + b : a - whole;
}
TS_INLINE double ts_real_modulo(double a, double b) {
  const double rest = fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}
TS_INLINE double ts_real_floor_divide(double a, double b) { return round((a - ts_real_modulo(a, b)) / b); }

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

/* One word of Philox4x32. The seeds are the key's two words and the counter's four. */
static inline int64_t ts_philox(const int64_t *seeds, int64_t skipped, int64_t word, int64_t rounds) {
  uint32_t key[2] = {(uint32_t)seeds[0], (uint32_t)seeds[1]}, words[4];
  uint64_t carry = (uint64_t)skipped;
  for (int at = 0; at < 4; at++, carry >>= 32) words[at] = (uint32_t)(carry += (uint32_t)seeds[2 + at]);
  for (; rounds > 0; rounds--, key[0] += 0x9E3779B9, key[1] += 0xBB67AE85) {
    const uint64_t first = words[0] * UINT64_C(0xD2511F53), second = words[2] * UINT64_C(0xCD9E8D57);
    words[0] = (uint32_t)(second >> 32) ^ words[1] ^ key[0], words[1] = (uint32_t)second;
    words[2] = (uint32_t)(first >> 32) ^ words[3] ^ key[1], words[3] = (uint32_t)first;
  }
  return words[word];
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
