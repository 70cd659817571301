// tilelang target: {"kind":"c","tag":"","keys":["cpu"],"host":{"kind":"c","tag":"","keys":["cpu"]}}
#include <tl_templates/cpp/common.h>

#ifdef __cplusplus
extern "C"
#endif
int32_t halve_kernel(float* dst, float* src);
#ifdef __cplusplus
extern "C"
#endif
int32_t halve_kernel(float* dst, float* src) {
#line 7 "scale.py"
#line 8 "scale.py"
  for (int32_t bx = 0; bx < 2; ++bx) {
#line 9 "scale.py"
    for (int32_t i = 0; i < 4; ++i) {
#line 10 "scale.py"
      dst[((bx * 4) + i)] = (src[((bx * 4) + i)] * 5.000000e-01f);
    }
  }
  return 0;
}

