/* tilescope's cycle probes, in freestanding C99. A probe stores a time in a static buffer, and all printing comes later.
 * Any of these may be defined beforehand, such as with -D:
 *   TILESCOPE_CAPACITY       how many events each core keeps; a block makes two
 *   TILESCOPE_CORES          how many cores run probes, with TILESCOPE_CORE() for the number of this one
 *   TILESCOPE_PRINT(a, b)    prints two strings, where there is no printf
 *   TILESCOPE_REPORT         another name for tilescope_report
 *   TILESCOPE_HAS_GETCYCLES  a header has declared getCycles already */
#include <stdint.h>

#ifndef TILESCOPE_CORES
#define TILESCOPE_CORES 1
#endif
#ifndef TILESCOPE_CORE
#define TILESCOPE_CORE() 0
#endif
#ifndef TILESCOPE_REPORT
#define TILESCOPE_REPORT tilescope_report
#endif
#ifndef TILESCOPE_PRINT
#include <stdio.h>
#define TILESCOPE_PRINT(a, b) printf("%s%s", a, b)
#endif
#ifdef __GNUC__
/* Every probe must cost the same, so that the cost can be taken off. */
#define TILESCOPE_PROBE static __attribute__((noinline, unused))
#else
#define TILESCOPE_PROBE static
#endif

#if defined TILESCOPE_COUNTER_X86_64
#define TILESCOPE_COUNTER "x86-64 64"
typedef uint64_t tilescope_count;
static inline tilescope_count tilescope_now(void) {
  uint32_t low, high;
  __asm__ __volatile__("lfence\n\trdtsc" : "=a"(low), "=d"(high) : : "memory");
  return (uint64_t)high << 32 | low;
}
#elif defined TILESCOPE_COUNTER_AARCH64
#define TILESCOPE_COUNTER "aarch64 64"
typedef uint64_t tilescope_count;
static inline tilescope_count tilescope_now(void) {
  uint64_t count;
  __asm__ __volatile__("isb\n\tmrs %0, cntvct_el0" : "=r"(count) : : "memory");
  return count;
}
#elif defined TILESCOPE_COUNTER_CORTEX_M
#define TILESCOPE_COUNTER "cortex-m 32"
typedef uint32_t tilescope_count;
static inline tilescope_count tilescope_now(void) {
  volatile uint32_t *const dwt = (volatile uint32_t *)(uintptr_t)0xE0001000u;
  volatile uint32_t *const demcr = (volatile uint32_t *)(uintptr_t)0xE000EDFCu;
  if (!(*demcr >> 24 & dwt[0] & 1u)) {
    *demcr |= 1ul << 24;
    dwt[0xFB0 / 4] = 0xC5ACCE55u; /* A Cortex-M7 locks the unit. */
    dwt[0] |= 1u;
  }
  return dwt[1];
}
#elif defined TILESCOPE_COUNTER_RISCV
#define TILESCOPE_COUNTER "riscv 64"
typedef uint64_t tilescope_count;
/* `csrr`, spelt so that it needs no Zicsr in -march. -1280 is mcycle, and -1152 mcycleh. */
#define TILESCOPE_CSR(value, number) __asm__ __volatile__(".insn i 0x73, 2, %0, x0, " #number : "=r"(value) : : "memory")
static inline tilescope_count tilescope_now(void) {
#if __riscv_xlen == 64
  uint64_t count;
  TILESCOPE_CSR(count, -1280);
  return count;
#else
  uint32_t low, high, again;
  do {
    TILESCOPE_CSR(high, -1152);
    TILESCOPE_CSR(low, -1280);
    TILESCOPE_CSR(again, -1152);
  } while (high != again);
  return (uint64_t)high << 32 | low;
#endif
}
#elif defined TILESCOPE_COUNTER_POSIX
#include <time.h>
#define TILESCOPE_COUNTER "posix 64"
typedef uint64_t tilescope_count;
static inline tilescope_count tilescope_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}
#else
#define TILESCOPE_COUNTER "getCycles 32"
typedef uint32_t tilescope_count;
#if !defined TILESCOPE_HAS_GETCYCLES && !defined getCycles
uint32_t getCycles(void);
#endif
static inline tilescope_count tilescope_now(void) { return (uint32_t)getCycles(); }
#endif

static inline unsigned long tilescope_core(void) { return (unsigned long)(TILESCOPE_CORE()); }

/* An event's text says which block begins. An empty one begins a function that only holds blocks, and none ends. */
static struct tilescope_log {
  uint32_t used, lost, depth;
  const char *texts[TILESCOPE_CAPACITY];
  tilescope_count times[TILESCOPE_CAPACITY];
} tilescope_logs[TILESCOPE_CORES];

TILESCOPE_PROBE void tilescope_event(const char *text) {
  const tilescope_count now = tilescope_now();
  const unsigned long core = tilescope_core();
  struct tilescope_log *const own = &tilescope_logs[core < TILESCOPE_CORES ? core : 0];
  const uint32_t at = own->used;
  if (at < TILESCOPE_CAPACITY && core < TILESCOPE_CORES) {
    own->texts[at] = text;
    own->times[at] = now;
    own->used = at + 1;
  } else if (own->lost != UINT32_MAX) {
    own->lost++;
  }
}

static inline char *tilescope_text(char *out, const char *text) {
  while (*text) *out++ = *text++;
  *out = 0;
  return out;
}

static inline char *tilescope_digits(char *out, tilescope_count value, unsigned base) {
  char digits[20];
  int count = 0;
  do {
    digits[count++] = "0123456789abcdef"[value % base];
    value /= base;
  } while (value);
  while (count) *out++ = digits[--count];
  *out = 0;
  return out;
}

#ifdef TILESCOPE_STYLE_DEEPLOY
static void tilescope_print(unsigned long core) {
  struct tilescope_log *const own = &tilescope_logs[core];
  char line[64];
  uint32_t at, open = 0;
  /* The blocks that are open are stacked where the events before have been read. */
  for (at = 0; at < own->used; at++) {
    if (own->texts[at]) {
      own->texts[open] = own->texts[at];
      own->times[open++] = own->times[at];
    } else if (open > 0 && *own->texts[--open]) {
      const tilescope_count took = own->times[at] - own->times[open];
      tilescope_text(tilescope_digits(tilescope_text(line, " took "), took, 10), " cycles \n");
      TILESCOPE_PRINT(own->texts[open] + 1, line);
    }
  }
  if (own->lost) {
    tilescope_digits(tilescope_text(line, "tilescope lost "), own->lost, 10);
    TILESCOPE_PRINT(line, " events\n");
  }
  own->used = own->lost = 0;
}
#else
/* The least time from one probe to the next. The buffer is empty, and stays so. */
static tilescope_count tilescope_cost(struct tilescope_log *own) {
  tilescope_count least = (tilescope_count)-1;
  const uint32_t lost = own->lost;
  int round;
  for (round = 0; round < 8; round++) {
    tilescope_event("");
    tilescope_event(0);
    if (own->used == 2 && own->times[1] - own->times[0] < least) least = own->times[1] - own->times[0];
    own->used = 0;
  }
  own->lost = lost;
  return least == (tilescope_count)-1 ? 0 : least;
}

static void tilescope_print(unsigned long core) {
  struct tilescope_log *const own = &tilescope_logs[core];
  const unsigned long here = tilescope_core();
  char line[160];
  char *const start = tilescope_digits(tilescope_text(line, "@ts1 "), (tilescope_count)core, 16);
  char *end = start;
  uint32_t at;
  TILESCOPE_PRINT(line, " report " TILESCOPE_COUNTER " " TILESCOPE_SOURCE " ;\n");
  for (at = 0; at < own->used; at++) {
    const char *const text = own->texts[at];
    end = tilescope_digits(tilescope_text(end, text ? " >" : " <"), own->times[at], 16);
    if ((text && *text) || end - line > 64) {
      TILESCOPE_PRINT(line, text && *text ? text : " ;\n");
      end = start;
    }
  }
  end = tilescope_digits(tilescope_text(end, " done "), own->used, 16);
  end = tilescope_digits(tilescope_text(end, " "), own->lost, 16);
  own->used = own->lost = 0;
  /* Only this core's probes can be timed here. */
  if (core == here) tilescope_digits(tilescope_text(end, " "), tilescope_cost(own), 16);
  TILESCOPE_PRINT(line, " ;\n");
}
#endif

#ifdef TILESCOPE_MANUAL
/* Call it while nothing that is measured runs. It empties the buffers. */
void TILESCOPE_REPORT(void);
void TILESCOPE_REPORT(void) {
  unsigned long core;
  for (core = 0; core < TILESCOPE_CORES; core++)
    if (tilescope_logs[core].used || tilescope_logs[core].lost) tilescope_print(core);
}
#define tilescope_enter(text) tilescope_event(text)
#define tilescope_leave() tilescope_event(0)
#else
static inline void tilescope_enter(const char *text) {
  const unsigned long core = tilescope_core();
  if (core < TILESCOPE_CORES) tilescope_logs[core].depth++;
  tilescope_event(text);
}

static inline void tilescope_leave(void) {
  unsigned long core;
  tilescope_event(0);
  core = tilescope_core();
  if (core < TILESCOPE_CORES && tilescope_logs[core].depth && --tilescope_logs[core].depth == 0) tilescope_print(core);
}
#endif
