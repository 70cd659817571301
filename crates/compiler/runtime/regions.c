/* Which tasks must wait for which: two do if they may touch the same byte, and one of them writes it. */
#include "runtime.h"

/* The uses of one buffer, as a treap that is sorted by first address. A search skips each subtree whose bound it misses. */
typedef struct ts_use_tree {
  ts_region region, bound;
  ts_task *task;
  uint64_t priority;
  struct ts_use_tree *left, *right;
} ts_use_tree;

/* Addresses count from the buffer's start. */
int ts_region_of(ts_region *region, const ts_value *tensor, const int64_t *offset, const int64_t *extents) {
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
    if (pitch <= tensor->width || region->bands == TS_MOST_BANDS) continue;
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

void ts_widen(ts_region *region, const ts_region *other) {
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

int ts_may_overlap(const ts_region *a, const ts_region *b) {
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

static ts_use_tree *bounded(ts_use_tree *tree) {
  tree->bound = tree->region;
  if (tree->left) ts_widen(&tree->bound, &tree->left->bound);
  if (tree->right) ts_widen(&tree->bound, &tree->right->bound);
  return tree;
}

/* All of `low` starts no later than any of `high`. */
static ts_use_tree *joined(ts_use_tree *low, ts_use_tree *high) {
  if (!low || !high) return low ? low : high;
  if (low->priority > high->priority) {
    low->right = joined(low->right, high);
    return bounded(low);
  }
  high->left = joined(low, high->left);
  return bounded(high);
}

static void split(ts_use_tree *tree, int64_t address, ts_use_tree **low, ts_use_tree **high) {
  if (!tree) {
    *low = *high = 0;
  } else if (tree->region.first <= address) {
    split(tree->right, address, &tree->right, high);
    *low = bounded(tree);
  } else {
    split(tree->left, address, low, &tree->left);
    *high = bounded(tree);
  }
}

void ts_remember(const ts_use *use, ts_task *task) {
  static uint64_t random = 1;
  ts_use_tree *const new = ts_new_record(0, 0, sizeof *new), **link = &use->buffer->uses[use->access];
  random = random * UINT64_C(6364136223846793005) + 1;
  *new = (ts_use_tree){.region = use->region, .task = task, .priority = random};
  while (*link && (*link)->priority > new->priority) {
    ts_widen(&(*link)->bound, &use->region);
    link = (*link)->region.first <= use->region.first ? &(*link)->right : &(*link)->left;
  }
  split(*link, use->region.first, &new->left, &new->right);
  *link = bounded(new);
}

/* Gives whether it took a use out of the tree. */
static int search(ts_use_tree **link, const ts_use *use, ts_task *task, void (*depend)(ts_task *, ts_task *, const ts_buffer *)) {
  ts_use_tree *const tree = *link;
  if (!tree || !ts_may_overlap(&tree->bound, &use->region)) return 0;
  const int has_shrunk = search(&tree->left, use, task, depend) | search(&tree->right, use, task, depend);
  if (ts_may_overlap(&tree->region, &use->region)) {
    depend(tree->task, task, use->buffer);
    /* Whoever would wait for the old use will wait for this one, which waits for it. */
    if (use->access == TS_WRITES && covers(&use->region, &tree->region)) {
      *link = joined(tree->left, tree->right);
      return 1;
    }
  }
  if (has_shrunk) bounded(tree);
  return has_shrunk;
}

void ts_find_conflicts(const ts_use *use, ts_task *task, void (*depend)(ts_task *, ts_task *, const ts_buffer *)) {
  search(&use->buffer->uses[TS_WRITES], use, task, depend);
  if (use->access == TS_WRITES) search(&use->buffer->uses[TS_READS], use, task, depend);
}
