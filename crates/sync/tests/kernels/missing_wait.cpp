// Doubles each row of a matrix. The load of a row does not wait until the row before it has been read.
#include <pto/pto-inst.hpp>
using namespace pto;

using Row = Tile<TileType::Vec, float, 1, 256>;
using GlobalRow = GlobalTensor<float, Shape<1, 1, 1, 1, 256>, Stride<256, 256, 256, 256, 1>>;

AICORE void double_rows(__gm__ float* input, __gm__ float* output, int64_t rows) {
  Row row;
  Row doubled;
  TASSIGN(row, 0);
  TASSIGN(doubled, 1024);
  set_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
  for (int64_t i = 0; i < rows; ++i) {
    GlobalRow source(input + i * 256);
    GlobalRow target(output + i * 256);
    TLOAD(row, source);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    wait_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
    TADD(doubled, row, row);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    TSTORE(target, doubled);
    set_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
  }
  wait_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
  pipe_barrier(PIPE_ALL);
}
