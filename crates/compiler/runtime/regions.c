/* Which tasks must wait for which: two do if they may touch the same byte, and one of them writes it. */
#include "runtime.h"

/* Addresses count from the buffer's start. Gives 0 if the window is empty. */
static int region_of(ts_region *region, const ts_value *tensor, const int64_t *offset, const int64_t *extents) {
  int64_t first = (char *)tensor->data - tensor->buffer->data, steps[TS_MOST_AXES], reaches[TS_MOST_AXES], length = tensor->width;
  EACH(axis, tensor->rank) {
    const int64_t start = ts_min(ts_max(offset[axis], 0), tensor->valid[axis]);
    const int64_t count = ts_min(extents[axis], tensor->valid[axis] - start);
    if (count <= 0) return 0;
    steps[axis] = tensor->strides[axis] * tensor->width;
    first += start * steps[axis];
    length += reaches[axis] = (count - 1) * steps[axis];
  }
  *region = (ts_region){.first = first, .end = first + length};
  EACH(axis, tensor->rank) {
    const int64_t pitch = steps[axis];
    if (pitch <= tensor->width) continue;
    int64_t end = first % pitch + tensor->width;
    EACH(other, tensor->rank) end += steps[other] % pitch ? reaches[other] : 0;
    if (end > pitch || end - first % pitch == pitch) continue;
    region->band[region->bands].pitch = pitch;
    region->band[region->bands].first = first % pitch;
    region->band[region->bands++].end = end;
  }
  return 1;
}

static int band_with(const ts_region *region, int64_t pitch) {
  EACH(at, region->bands) if (region->band[at].pitch == pitch) return (int)at;
  return -1;
}

static void widen(ts_region *region, const ts_region *other) {
  int kept = 0;
  region->first = ts_min(region->first, other->first);
  region->end = ts_max(region->end, other->end);
  EACH(at, region->bands) {
    const int like = band_with(other, region->band[at].pitch);
    if (like < 0) continue;
    region->band[kept] = region->band[at];
    region->band[kept].first = ts_min(region->band[kept].first, other->band[like].first);
    region->band[kept].end = ts_max(region->band[kept].end, other->band[like].end);
    kept++;
  }
  region->bands = kept;
}

static int may_overlap(const ts_region *a, const ts_region *b) {
  if (a->end <= b->first || b->end <= a->first) return 0;
  EACH(at, a->bands) {
    const int like = band_with(b, a->band[at].pitch);
    if (like >= 0 && (a->band[at].end <= b->band[like].first || b->band[like].end <= a->band[at].first)) return 0;
  }
  return 1;
}

/* Whether all that may overlap `inner` may overlap `outer` too. */
static int covers(const ts_region *outer, const ts_region *inner) {
  EACH(at, outer->bands) {
    const int like = band_with(inner, outer->band[at].pitch);
    if (like < 0 || inner->band[like].first < outer->band[at].first || inner->band[like].end > outer->band[at].end) return 0;
  }
  return outer->first <= inner->first && inner->end <= outer->end;
}

/* A task keeps one region for each buffer and access. */
void ts_touch(ts_core *core, ts_access access, const ts_value *tensor, const int64_t *offset, const int64_t *extents) {
  ts_use use = {.buffer = tensor->buffer, .access = access, .task = core->task};
  if (!region_of(&use.region, tensor, offset, extents)) return;
  EACH(at, core->task->uses.count) {
    ts_use *const known = &core->task->uses.items[at];
    if (known->buffer != use.buffer || known->access != access) continue;
    widen(&known->region, &use.region);
    return;
  }
  TS_APPEND(core->task->uses, use);
}

void ts_order(ts_task *task, void (*depend)(const ts_use *earlier, const ts_use *later)) {
  EACH(at, task->uses.count) {
    const ts_use *const use = &task->uses.items[at];
    for (int access = TS_WRITES; access >= (use->access == TS_WRITES ? TS_READS : TS_WRITES); access--) {
      __typeof__(use->buffer->uses[0]) *const earlier = &use->buffer->uses[access];
      int64_t kept = 0;
      EACH(other, earlier->count) {
        const ts_use *const old = &earlier->items[other];
        const int meets = may_overlap(&old->region, &use->region);
        if (meets) depend(old, use);
        /* Whoever would wait for the old use will wait for this one, which waits for it. */
        if (meets && use->access == TS_WRITES && covers(&use->region, &old->region)) continue;
        if (kept++ < other) earlier->items[kept - 1] = *old;
      }
      earlier->count = kept;
    }
  }
  EACH(at, task->uses.count) {
    const ts_use use = task->uses.items[at];
    use.buffer->is_written |= use.access == TS_WRITES;
    TS_APPEND(use.buffer->uses[use.access], use);
  }
}
