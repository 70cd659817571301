/* Runs the network three times. On RV32, mcycle counts; elsewhere, nanoseconds do. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

extern float *DeeployNetwork_input_0, *DeeployNetwork_output_0;
void InitNetwork(uint32_t core_id, uint32_t numThreads);
void RunNetwork(uint32_t core_id, uint32_t numThreads);
void tilescope_report(void);

uint32_t getCycles(void) {
#ifdef __riscv
  uint32_t cycles;
  __asm__ __volatile__("csrr %0, mcycle" : "=r"(cycles));
  return cycles;
#else
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (uint32_t)(now.tv_sec * 1000000000ull + now.tv_nsec);
#endif
}

int main(void) {
  InitNetwork(0, 1);
  for (int run = 0; run < 3; run++) {
    for (int at = 0; at < 8 * 24; at++) DeeployNetwork_input_0[at] = (float)((at * 7 + run) % 17 - 8) / 8;
    const uint32_t start = getCycles();
    RunNetwork(0, 1);
    const uint32_t cycles = getCycles() - start;
#ifdef REPORT_HERE
    tilescope_report();
#endif
    uint32_t digest = 0;
    for (int at = 0; at < 8 * 10; at++) digest = digest * 31 + (uint32_t)(DeeployNetwork_output_0[at] * 1e6f);
    printf("Runtime: %" PRIu32 " cycles\nOutput %" PRIx32 "\n", cycles, digest);
  }
  return 0;
}
