/* A failure is a line on standard error, and the exit status 3. A warning goes into the reply of its call. */
#include "runtime.h"

#include <pthread.h>
#include <stdarg.h>
#include <unistd.h>

#define OVERRUN "reaches indices %lld to %lld on axis %d of `%s`, which has %lld"

typedef struct {
  const char *file;
  int line;
  char message[512];
} ts_warning;

static pthread_mutex_t failing = PTHREAD_MUTEX_INITIALIZER, warning = PTHREAD_MUTEX_INITIALIZER;
static TS_LIST(ts_warning) warnings;

void ts_fail(TS_PLACE, const char *format, ...) {
  va_list details;
  pthread_mutex_lock(&failing);
  if (file) fprintf(stderr, "%s:%d: ", file, line);
  va_start(details, format);
  vfprintf(stderr, format, details);
  va_end(details);
  _exit(3);
}

void ts_fail_outside(TS_PLACE, const char *name, int axis, int64_t start, int64_t length, int64_t extent) {
  ts_fail(file, line, "it " OVERRUN, (long long)start, (long long)(start + ts_max(length, 1) - 1), axis, name, (long long)extent);
}

static __attribute__((format(printf, 3, 4))) void warn(TS_PLACE, const char *format, ...) {
  ts_warning new = {.file = file, .line = line};
  va_list details;
  va_start(details, format);
  vsnprintf(new.message, sizeof new.message, format, details);
  va_end(details);
  pthread_mutex_lock(&warning);
  TS_APPEND(warnings, new);
  pthread_mutex_unlock(&warning);
}

void ts_warn_of_overrun(TS_PLACE, const char *name, int axis, int64_t start, int64_t length, int64_t extent) {
  warn(file, line, "It " OVERRUN ". What it reads there is undefined.", (long long)start, (long long)(start + length - 1), axis, name,
       (long long)extent);
}

void ts_warn_of_start(TS_PLACE, const char *name, int axis, int64_t start) {
  warn(file, line, "It starts at %lld on axis %d of `%s`, and the device starts at 0 instead.", (long long)start, axis, name);
}

void ts_warn_of_index(TS_PLACE) {
  warn(file, line, "An index lies outside what it selects from, so an element of the result is undefined.");
}

/* Each is the line `warning BYTES LINE`, and then the file's name, a zero byte and the message. */
void ts_report_warnings(void) {
  EACH(at, warnings.count) {
    const ts_warning *const own = &warnings.items[at];
    printf("warning %zu %d\n%s%c%s", strlen(own->file) + 1 + strlen(own->message), own->line, own->file, 0, own->message);
  }
  warnings.count = 0;
}
