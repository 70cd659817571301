#include <stdio.h>
#include "DeeployBasicMath.h"
float32_t *DeeployNetwork_input_0;
float32_t *DeeployNetwork_output_0;
static float32_t DeeployNetwork_weights0_tensor[768] = {
    0.5f,   0.25f,  0.25f,  0.5f,   0.0f,   0.25f,  0.5f,   -0.25f, -0.5f,  -0.25f, -0.25f, 0.5f,   0.5f,   -0.5f,
    0.0f,   0.5f,   -0.5f,  0.25f,  -0.5f,  0.0f,   0.5f,   -0.25f, -0.25f, -0.25f, 0.25f,  -0.25f, 0.5f,   0.0f,
    0.0f,   0.0f,   0.0f,   0.0f,   0.0f,   0.5f,   0.5f,   0.25f,  0.25f,  0.25f,  -0.25f, 0.5f,   0.0f,   -0.25f,
    0.5f,   -0.5f,  0.5f,   0.25f,  -0.5f,  -0.5f,  0.0f,   -0.5f,  -0.5f,  0.0f,   0.5f,   0.0f,   0.5f,   0.5f,
    0.5f,   0.25f,  0.0f,   0.0f,   -0.25f, 0.0f,   -0.25f, -0.25f, 0.5f,   -0.5f,  -0.5f,  -0.5f,  0.5f,   0.25f,
    0.5f,   -0.25f, 0.25f,  -0.25f, 0.0f,   -0.5f,  0.25f,  0.5f,   0.25f,  -0.5f,  0.0f,   -0.25f, 0.5f,   0.5f,
    -0.5f,  0.0f,   0.5f,   0.5f,   0.25f,  0.25f,  -0.5f,  0.25f,  0.0f,   -0.5f,  -0.25f, 0.0f,   0.25f,  0.0f,
    0.25f,  0.5f,   0.25f,  -0.25f, 0.25f,  0.0f,   -0.5f,  -0.5f,  0.25f,  -0.25f, 0.0f,   -0.25f, -0.25f, -0.5f,
    -0.25f, 0.5f,   0.0f,   -0.25f, 0.0f,   0.5f,   -0.25f, 0.0f,   0.0f,   0.25f,  0.0f,   0.25f,  0.0f,   0.25f,
    0.5f,   -0.5f,  0.0f,   0.0f,   -0.25f, -0.25f, -0.5f,  0.0f,   0.5f,   -0.5f,  0.0f,   0.5f,   0.5f,   -0.25f,
    -0.5f,  0.25f,  -0.5f,  -0.25f, 0.0f,   0.5f,   -0.5f,  0.25f,  0.0f,   -0.5f,  0.5f,   0.5f,   0.0f,   0.5f,
    0.25f,  0.5f,   0.5f,   0.0f,   -0.25f, -0.5f,  0.0f,   -0.5f,  0.25f,  0.5f,   -0.25f, 0.0f,   -0.5f,  -0.5f,
    -0.25f, 0.5f,   0.5f,   0.25f,  0.0f,   0.0f,   -0.5f,  -0.25f, 0.5f,   0.0f,   -0.25f, -0.25f, 0.25f,  -0.5f,
    0.5f,   0.5f,   0.0f,   0.0f,   0.25f,  0.0f,   0.0f,   -0.25f, 0.0f,   0.25f,  -0.5f,  -0.5f,  0.25f,  -0.25f,
    0.5f,   -0.5f,  0.5f,   -0.5f,  0.0f,   0.5f,   -0.5f,  0.25f,  0.25f,  0.0f,   -0.5f,  0.0f,   0.0f,   0.5f,
    0.25f,  -0.25f, -0.5f,  0.0f,   -0.25f, 0.25f,  0.5f,   -0.25f, 0.5f,   0.0f,   0.0f,   0.25f,  0.25f,  0.5f,
    0.5f,   -0.5f,  0.0f,   0.5f,   -0.25f, -0.5f,  0.0f,   0.25f,  0.25f,  0.5f,   0.25f,  -0.5f,  0.5f,   0.0f,
    0.5f,   0.5f,   0.5f,   -0.5f,  0.5f,   0.25f,  0.0f,   0.25f,  0.5f,   0.0f,   -0.5f,  0.25f,  -0.25f, -0.25f,
    -0.5f,  -0.5f,  0.5f,   -0.25f, -0.5f,  -0.5f,  -0.25f, -0.25f, -0.25f, 0.5f,   0.5f,   0.0f,   0.5f,   -0.25f,
    -0.5f,  -0.25f, -0.5f,  0.5f,   -0.25f, 0.0f,   -0.25f, 0.5f,   -0.5f,  0.0f,   0.5f,   0.0f,   0.5f,   0.5f,
    0.25f,  0.25f,  0.0f,   0.0f,   0.5f,   0.0f,   0.5f,   0.5f,   -0.25f, 0.0f,   0.25f,  0.5f,   -0.5f,  -0.5f,
    -0.25f, 0.0f,   -0.5f,  0.0f,   0.0f,   0.5f,   0.25f,  -0.25f, 0.25f,  0.5f,   0.25f,  0.25f,  -0.25f, 0.25f,
    -0.5f,  0.25f,  0.5f,   0.5f,   -0.25f, -0.25f, 0.25f,  -0.25f, 0.25f,  -0.25f, -0.5f,  -0.5f,  0.0f,   -0.25f,
    -0.25f, 0.5f,   0.5f,   0.5f,   0.0f,   -0.5f,  0.25f,  0.25f,  0.5f,   0.0f,   -0.5f,  0.0f,   0.0f,   0.25f,
    -0.25f, -0.25f, -0.5f,  0.5f,   0.25f,  0.0f,   -0.25f, 0.25f,  0.0f,   0.25f,  -0.5f,  -0.5f,  0.25f,  -0.5f,
    0.25f,  0.0f,   -0.5f,  0.25f,  0.25f,  0.5f,   0.5f,   0.25f,  0.5f,   -0.5f,  0.5f,   0.5f,   0.25f,  0.5f,
    0.25f,  0.5f,   0.5f,   0.0f,   0.5f,   0.5f,   -0.25f, -0.5f,  -0.5f,  -0.5f,  0.0f,   -0.5f,  -0.25f, -0.25f,
    0.25f,  -0.25f, 0.5f,   -0.5f,  0.5f,   0.0f,   -0.25f, -0.5f,  -0.25f, 0.0f,   -0.5f,  -0.5f,  -0.5f,  0.25f,
    -0.5f,  -0.5f,  0.0f,   -0.25f, 0.0f,   0.5f,   0.5f,   0.0f,   0.25f,  0.5f,   0.0f,   0.25f,  -0.25f, 0.25f,
    -0.25f, -0.5f,  0.25f,  0.0f,   -0.25f, -0.5f,  -0.25f, 0.5f,   0.0f,   0.5f,   0.5f,   0.5f,   -0.5f,  -0.5f,
    0.0f,   -0.25f, 0.5f,   -0.25f, -0.5f,  -0.5f,  -0.25f, 0.25f,  -0.5f,  0.25f,  -0.25f, -0.25f, 0.25f,  0.5f,
    0.0f,   0.25f,  -0.25f, -0.5f,  0.5f,   0.25f,  0.25f,  0.5f,   0.0f,   -0.5f,  0.0f,   0.0f,   -0.25f, 0.25f,
    -0.25f, 0.25f,  0.25f,  -0.5f,  0.0f,   0.25f,  -0.5f,  0.25f,  0.5f,   0.5f,   0.25f,  0.5f,   -0.25f, -0.25f,
    -0.5f,  0.25f,  -0.25f, 0.5f,   0.0f,   0.5f,   -0.5f,  -0.5f,  -0.25f, -0.5f,  0.0f,   0.25f,  0.25f,  -0.25f,
    -0.5f,  0.0f,   0.25f,  0.5f,   0.5f,   -0.25f, -0.5f,  -0.25f, 0.5f,   0.0f,   0.5f,   0.25f,  0.0f,   -0.5f,
    0.0f,   -0.25f, 0.5f,   -0.5f,  -0.5f,  0.25f,  0.25f,  0.5f,   0.0f,   -0.25f, -0.25f, -0.25f, 0.25f,  0.0f,
    -0.25f, -0.25f, 0.25f,  -0.25f, -0.25f, -0.25f, 0.5f,   0.0f,   0.0f,   -0.5f,  -0.25f, 0.25f,  0.25f,  0.0f,
    0.5f,   -0.25f, -0.5f,  -0.5f,  -0.5f,  0.25f,  0.5f,   -0.5f,  0.0f,   -0.5f,  0.5f,   -0.5f,  0.25f,  -0.5f,
    0.25f,  0.5f,   0.25f,  -0.25f, 0.5f,   -0.25f, 0.25f,  0.5f,   0.0f,   0.25f,  0.5f,   -0.5f,  -0.5f,  0.0f,
    -0.5f,  0.5f,   0.5f,   -0.25f, -0.25f, 0.25f,  0.0f,   -0.5f,  0.25f,  0.25f,  -0.5f,  0.25f,  0.0f,   0.5f,
    0.5f,   0.25f,  -0.25f, -0.25f, 0.25f,  -0.5f,  -0.25f, 0.0f,   0.5f,   0.25f,  0.5f,   -0.5f,  -0.25f, -0.25f,
    0.25f,  0.0f,   -0.25f, 0.25f,  0.25f,  0.5f,   0.0f,   -0.5f,  0.5f,   -0.5f,  -0.5f,  0.25f,  0.0f,   0.25f,
    -0.5f,  0.25f,  0.0f,   0.5f,   0.25f,  0.5f,   0.25f,  0.5f,   -0.5f,  0.25f,  0.25f,  -0.25f, -0.25f, 0.25f,
    -0.5f,  -0.5f,  0.5f,   0.25f,  0.0f,   0.25f,  -0.25f, 0.25f,  -0.25f, 0.0f,   -0.5f,  -0.25f, -0.25f, 0.0f,
    0.0f,   -0.5f,  -0.25f, 0.5f,   0.0f,   0.0f,   -0.5f,  -0.25f, 0.5f,   0.0f,   -0.5f,  0.25f,  0.25f,  -0.25f,
    -0.5f,  0.5f,   -0.25f, 0.5f,   -0.25f, -0.25f, 0.25f,  -0.5f,  -0.5f,  0.25f,  0.5f,   0.5f,   -0.5f,  -0.5f,
    -0.25f, 0.25f,  0.5f,   0.5f,   -0.25f, 0.5f,   -0.25f, -0.5f,  0.0f,   -0.5f,  0.25f,  0.5f,   -0.5f,  -0.5f,
    -0.5f,  -0.5f,  0.0f,   0.0f,   0.5f,   0.0f,   0.5f,   0.25f,  0.5f,   -0.5f,  0.0f,   0.5f,   0.25f,  -0.25f,
    0.5f,   0.25f,  -0.5f,  -0.5f,  -0.25f, 0.0f,   -0.5f,  -0.5f,  -0.5f,  -0.25f, -0.25f, -0.25f, 0.0f,   0.25f,
    -0.25f, 0.0f,   0.25f,  -0.5f,  0.5f,   0.5f,   -0.25f, 0.5f,   -0.25f, 0.5f,   0.25f,  -0.25f, -0.5f,  -0.25f,
    0.25f,  -0.25f, 0.0f,   -0.5f,  0.0f,   -0.5f,  0.5f,   0.0f,   0.5f,   -0.5f,  -0.5f,  -0.5f,  0.0f,   0.5f,
    0.25f,  0.0f,   0.5f,   -0.5f,  -0.5f,  0.25f,  0.5f,   -0.25f, -0.25f, 0.0f,   0.25f,  -0.25f, 0.5f,   0.0f,
    0.25f,  0.25f,  0.0f,   0.0f,   0.5f,   -0.25f, 0.5f,   0.25f,  -0.5f,  0.5f,   -0.25f, -0.5f,  -0.25f, -0.5f,
    -0.25f, -0.5f,  0.0f,   0.5f,   0.5f,   0.5f,   -0.25f, -0.25f, 0.25f,  0.5f,   0.5f,   -0.25f, 0.25f,  0.0f,
    0.0f,   0.0f,   0.0f,   0.5f,   0.25f,  -0.5f,  0.25f,  -0.25f, -0.25f, 0.0f,   0.5f,   -0.5f};
static float32_t DeeployNetwork_weights2_tensor[512] = {
    0.0f,   0.25f,  -0.5f,  0.0f,   0.25f,  0.25f,  -0.5f,  -0.5f,  0.5f,   -0.25f, -0.25f, 0.0f,   0.25f,  0.5f,
    0.25f,  0.5f,   0.5f,   0.25f,  0.25f,  0.0f,   -0.25f, -0.5f,  -0.5f,  0.5f,   -0.25f, -0.5f,  -0.5f,  -0.5f,
    -0.25f, 0.25f,  0.5f,   0.5f,   0.5f,   0.25f,  -0.25f, 0.0f,   0.25f,  -0.5f,  0.25f,  -0.5f,  -0.25f, 0.5f,
    -0.25f, 0.5f,   0.5f,   -0.25f, 0.5f,   0.5f,   0.5f,   0.0f,   0.5f,   -0.25f, -0.25f, 0.0f,   -0.25f, -0.5f,
    0.25f,  0.0f,   0.5f,   -0.5f,  -0.25f, 0.25f,  0.25f,  0.0f,   0.25f,  0.5f,   0.5f,   0.5f,   0.5f,   -0.25f,
    0.25f,  -0.25f, 0.5f,   0.5f,   0.0f,   0.0f,   -0.5f,  -0.5f,  -0.5f,  -0.5f,  -0.25f, 0.5f,   0.25f,  0.0f,
    0.25f,  -0.5f,  0.25f,  0.0f,   -0.5f,  0.0f,   0.25f,  0.0f,   0.5f,   0.5f,   -0.25f, 0.5f,   -0.25f, -0.5f,
    0.25f,  -0.5f,  -0.25f, 0.0f,   0.25f,  0.5f,   0.5f,   0.25f,  0.5f,   0.25f,  0.5f,   0.0f,   -0.5f,  -0.25f,
    0.0f,   0.5f,   0.0f,   -0.5f,  0.0f,   0.25f,  0.5f,   -0.5f,  -0.25f, 0.0f,   0.0f,   0.5f,   -0.25f, 0.0f,
    -0.25f, -0.5f,  -0.25f, 0.0f,   -0.5f,  0.25f,  -0.25f, -0.5f,  0.0f,   -0.25f, 0.25f,  -0.5f,  0.25f,  0.0f,
    0.25f,  -0.25f, 0.5f,   0.0f,   0.5f,   -0.25f, 0.5f,   0.25f,  0.5f,   -0.5f,  0.0f,   0.5f,   -0.25f, 0.5f,
    0.5f,   0.0f,   0.25f,  0.0f,   0.25f,  0.5f,   0.25f,  -0.25f, 0.0f,   0.5f,   0.0f,   -0.25f, 0.25f,  0.25f,
    0.25f,  -0.25f, 0.0f,   0.25f,  -0.25f, 0.5f,   0.0f,   -0.5f,  -0.25f, 0.5f,   0.25f,  0.0f,   0.0f,   -0.25f,
    0.5f,   -0.25f, 0.5f,   -0.5f,  0.0f,   -0.25f, 0.0f,   0.25f,  -0.5f,  -0.5f,  0.0f,   0.25f,  -0.5f,  0.5f,
    0.0f,   0.5f,   -0.5f,  0.5f,   0.25f,  0.5f,   0.5f,   -0.5f,  -0.5f,  0.5f,   0.0f,   -0.25f, 0.25f,  0.5f,
    -0.25f, 0.5f,   -0.5f,  0.25f,  -0.25f, 0.0f,   0.25f,  -0.25f, -0.5f,  0.0f,   0.5f,   -0.25f, 0.0f,   -0.5f,
    -0.25f, -0.5f,  -0.5f,  0.5f,   0.5f,   0.5f,   0.25f,  -0.5f,  0.5f,   -0.5f,  -0.25f, -0.25f, 0.25f,  -0.5f,
    0.5f,   -0.5f,  0.5f,   0.0f,   -0.25f, 0.0f,   -0.5f,  0.0f,   0.25f,  -0.25f, 0.5f,   0.25f,  -0.25f, -0.25f,
    0.25f,  -0.25f, 0.5f,   0.0f,   0.25f,  0.5f,   0.5f,   -0.25f, 0.0f,   0.25f,  0.0f,   -0.25f, 0.25f,  0.5f,
    0.0f,   -0.25f, 0.25f,  0.0f,   -0.25f, 0.5f,   0.25f,  0.25f,  0.5f,   -0.5f,  0.5f,   -0.5f,  -0.5f,  0.5f,
    -0.25f, -0.5f,  0.25f,  -0.25f, 0.0f,   0.5f,   0.0f,   -0.5f,  0.25f,  -0.5f,  -0.25f, -0.25f, 0.5f,   -0.5f,
    0.0f,   0.0f,   0.0f,   0.0f,   -0.5f,  -0.25f, 0.0f,   -0.5f,  0.5f,   0.5f,   0.0f,   0.5f,   0.0f,   0.0f,
    0.0f,   -0.5f,  -0.5f,  0.0f,   -0.5f,  0.25f,  -0.25f, 0.0f,   0.5f,   0.5f,   0.0f,   -0.25f, 0.5f,   0.0f,
    0.25f,  -0.5f,  0.25f,  0.0f,   -0.25f, 0.25f,  0.0f,   0.25f,  0.5f,   -0.25f, 0.5f,   0.5f,   0.0f,   0.25f,
    0.25f,  0.0f,   0.5f,   0.0f,   0.5f,   0.25f,  0.0f,   -0.5f,  0.5f,   0.25f,  0.0f,   0.25f,  0.5f,   0.0f,
    -0.25f, 0.5f,   0.25f,  0.0f,   -0.5f,  0.0f,   0.5f,   -0.25f, 0.5f,   0.5f,   0.5f,   -0.25f, 0.25f,  0.25f,
    0.5f,   0.0f,   0.25f,  0.5f,   0.5f,   0.5f,   -0.5f,  -0.5f,  -0.5f,  0.5f,   0.0f,   0.25f,  0.0f,   -0.5f,
    0.5f,   0.0f,   -0.25f, -0.5f,  -0.5f,  0.0f,   0.25f,  -0.5f,  0.0f,   -0.25f, 0.25f,  -0.25f, 0.5f,   0.25f,
    -0.5f,  0.5f,   0.25f,  0.5f,   0.5f,   -0.25f, 0.25f,  0.0f,   0.0f,   -0.5f,  0.5f,   -0.25f, -0.5f,  0.5f,
    0.0f,   -0.5f,  0.0f,   0.5f,   0.25f,  0.25f,  -0.25f, -0.25f, -0.25f, 0.25f,  0.5f,   -0.25f, -0.25f, 0.5f,
    0.5f,   -0.5f,  -0.25f, -0.5f,  -0.25f, 0.25f,  0.0f,   0.0f,   -0.25f, -0.5f,  0.25f,  0.0f,   -0.5f,  -0.25f,
    0.25f,  0.0f,   0.25f,  0.25f,  -0.5f,  0.5f,   0.0f,   -0.5f,  0.5f,   0.0f,   -0.25f, 0.5f,   -0.5f,  0.0f,
    -0.5f,  0.25f,  0.25f,  -0.5f,  -0.25f, 0.5f,   -0.25f, 0.0f,   0.0f,   0.5f,   0.25f,  0.25f,  -0.5f,  0.5f,
    0.0f,   -0.5f,  -0.5f,  0.25f,  0.5f,   -0.5f,  -0.25f, -0.25f, 0.5f,   -0.25f, 0.25f,  0.0f,   0.0f,   0.25f,
    -0.25f, 0.5f,   0.5f,   -0.5f,  0.0f,   -0.5f,  0.0f,   -0.25f, 0.5f,   0.5f,   -0.25f, 0.0f,   -0.25f, 0.0f,
    0.5f,   0.25f,  -0.5f,  0.25f,  0.25f,  -0.25f, 0.25f,  -0.5f,  -0.5f,  0.0f,   0.0f,   0.5f,   0.5f,   0.0f,
    0.0f,   -0.5f,  -0.5f,  0.0f,   0.0f,   -0.25f, 0.0f,   0.0f};
static float32_t DeeployNetwork_weights4_tensor[160] = {
    -0.25f, -0.25f, 0.5f,   -0.5f,  0.0f,   0.0f,   0.0f,   -0.25f, 0.25f,  0.5f,   0.0f,   0.5f,  -0.5f,  -0.25f,
    0.5f,   0.25f,  -0.5f,  0.5f,   0.5f,   -0.25f, -0.5f,  0.0f,   0.0f,   0.0f,   0.25f,  0.25f, 0.25f,  0.5f,
    0.25f,  -0.5f,  -0.5f,  0.5f,   0.5f,   0.25f,  -0.25f, 0.25f,  -0.5f,  0.25f,  -0.25f, 0.5f,  0.25f,  -0.25f,
    0.25f,  0.25f,  -0.25f, -0.25f, -0.25f, 0.0f,   -0.25f, 0.25f,  0.0f,   -0.25f, 0.25f,  -0.5f, 0.5f,   0.25f,
    -0.5f,  0.5f,   -0.25f, 0.25f,  -0.25f, -0.25f, -0.5f,  0.25f,  0.0f,   -0.5f,  -0.25f, 0.25f, 0.25f,  0.0f,
    -0.5f,  0.25f,  -0.25f, 0.0f,   0.0f,   -0.25f, 0.5f,   0.25f,  -0.5f,  0.0f,   -0.5f,  0.25f, -0.25f, -0.25f,
    -0.25f, -0.5f,  -0.5f,  0.0f,   0.25f,  0.25f,  -0.25f, 0.5f,   0.25f,  0.5f,   -0.5f,  -0.5f, -0.5f,  0.25f,
    -0.25f, -0.25f, 0.0f,   0.25f,  0.0f,   -0.25f, -0.25f, -0.25f, -0.25f, 0.0f,   -0.25f, 0.0f,  0.25f,  0.25f,
    -0.5f,  0.25f,  -0.25f, 0.25f,  0.5f,   -0.25f, -0.5f,  0.25f,  -0.25f, -0.25f, 0.25f,  0.25f, -0.5f,  0.0f,
    -0.25f, 0.0f,   0.25f,  -0.5f,  -0.5f,  0.0f,   0.5f,   -0.25f, -0.5f,  -0.25f, -0.25f, -0.5f, 0.5f,   0.25f,
    0.25f,  0.5f,   0.25f,  -0.25f, -0.5f,  -0.5f,  -0.25f, 0.25f,  0.25f,  -0.5f,  -0.25f, 0.5f,  -0.25f, -0.5f,
    -0.25f, -0.25f, 0.0f,   0.0f,   -0.5f,  -0.5f};
void *DeeployNetwork_inputs[1];
void *DeeployNetwork_outputs[1];

void RunNetwork(__attribute__((unused)) uint32_t core_id, __attribute__((unused)) uint32_t numThreads) {
  float32_t *DeeployNetwork_layer0_tensor;
  float32_t *DeeployNetwork_layer1_tensor;
  float32_t *DeeployNetwork_layer2_tensor;
  float32_t *DeeployNetwork_layer3_tensor;
  float32_t *DeeployNetwork_layer4_tensor;
  DeeployNetwork_layer0_tensor = (float32_t *)deeploy_malloc(4 * 256);

  // Matmul (Name: embed, Op: MatMul)
  BEGIN_SINGLE_CORE
  float32_t *ref_DeeployNetwork_layer0_tensor_DeeployNetwork_input_0 = DeeployNetwork_input_0;
  float32_t *ref_DeeployNetwork_layer0_tensor_DeeployNetwork_weights0_tensor = DeeployNetwork_weights0_tensor;
  float32_t *ref_DeeployNetwork_layer0_tensor_DeeployNetwork_layer0_tensor = DeeployNetwork_layer0_tensor;

  for (uint32_t i = 0; i < 1.0; i++) {
    MatMul_fp32_fp32_fp32(ref_DeeployNetwork_layer0_tensor_DeeployNetwork_input_0,
                          ref_DeeployNetwork_layer0_tensor_DeeployNetwork_weights0_tensor,
                          ref_DeeployNetwork_layer0_tensor_DeeployNetwork_layer0_tensor, 8, 24, 32);

    ref_DeeployNetwork_layer0_tensor_DeeployNetwork_input_0 += 8 * 24;
    ref_DeeployNetwork_layer0_tensor_DeeployNetwork_weights0_tensor += 24 * 32;
    ref_DeeployNetwork_layer0_tensor_DeeployNetwork_layer0_tensor += 8 * 32;
  }
  END_SINGLE_CORE
  DeeployNetwork_layer1_tensor = (float32_t *)deeploy_malloc(4 * 256);

  // Relu (Name: act1, Op: Relu)
  SINGLE_CORE Relu_fp32_fp32(DeeployNetwork_layer0_tensor, DeeployNetwork_layer1_tensor, 256);

  SINGLE_CORE deeploy_free(DeeployNetwork_layer0_tensor);
  DeeployNetwork_layer2_tensor = (float32_t *)deeploy_malloc(4 * 128);

  // Matmul (Name: hidden, Op: MatMul)
  BEGIN_SINGLE_CORE
  float32_t *ref_DeeployNetwork_layer2_tensor_DeeployNetwork_layer1_tensor = DeeployNetwork_layer1_tensor;
  float32_t *ref_DeeployNetwork_layer2_tensor_DeeployNetwork_weights2_tensor = DeeployNetwork_weights2_tensor;
  float32_t *ref_DeeployNetwork_layer2_tensor_DeeployNetwork_layer2_tensor = DeeployNetwork_layer2_tensor;

  for (uint32_t i = 0; i < 1.0; i++) {
    MatMul_fp32_fp32_fp32(ref_DeeployNetwork_layer2_tensor_DeeployNetwork_layer1_tensor,
                          ref_DeeployNetwork_layer2_tensor_DeeployNetwork_weights2_tensor,
                          ref_DeeployNetwork_layer2_tensor_DeeployNetwork_layer2_tensor, 8, 32, 16);

    ref_DeeployNetwork_layer2_tensor_DeeployNetwork_layer1_tensor += 8 * 32;
    ref_DeeployNetwork_layer2_tensor_DeeployNetwork_weights2_tensor += 32 * 16;
    ref_DeeployNetwork_layer2_tensor_DeeployNetwork_layer2_tensor += 8 * 16;
  }
  END_SINGLE_CORE

  SINGLE_CORE deeploy_free(DeeployNetwork_layer1_tensor);
  DeeployNetwork_layer3_tensor = (float32_t *)deeploy_malloc(4 * 128);

  // Relu (Name: act2, Op: Relu)
  SINGLE_CORE Relu_fp32_fp32(DeeployNetwork_layer2_tensor, DeeployNetwork_layer3_tensor, 128);

  SINGLE_CORE deeploy_free(DeeployNetwork_layer2_tensor);
  DeeployNetwork_layer4_tensor = (float32_t *)deeploy_malloc(4 * 80);

  // Matmul (Name: head, Op: MatMul)
  BEGIN_SINGLE_CORE
  float32_t *ref_DeeployNetwork_layer4_tensor_DeeployNetwork_layer3_tensor = DeeployNetwork_layer3_tensor;
  float32_t *ref_DeeployNetwork_layer4_tensor_DeeployNetwork_weights4_tensor = DeeployNetwork_weights4_tensor;
  float32_t *ref_DeeployNetwork_layer4_tensor_DeeployNetwork_layer4_tensor = DeeployNetwork_layer4_tensor;

  for (uint32_t i = 0; i < 1.0; i++) {
    MatMul_fp32_fp32_fp32(ref_DeeployNetwork_layer4_tensor_DeeployNetwork_layer3_tensor,
                          ref_DeeployNetwork_layer4_tensor_DeeployNetwork_weights4_tensor,
                          ref_DeeployNetwork_layer4_tensor_DeeployNetwork_layer4_tensor, 8, 16, 10);

    ref_DeeployNetwork_layer4_tensor_DeeployNetwork_layer3_tensor += 8 * 16;
    ref_DeeployNetwork_layer4_tensor_DeeployNetwork_weights4_tensor += 16 * 10;
    ref_DeeployNetwork_layer4_tensor_DeeployNetwork_layer4_tensor += 8 * 10;
  }
  END_SINGLE_CORE

  SINGLE_CORE deeploy_free(DeeployNetwork_layer3_tensor);

  // Softmax (Name: probs, Op: Softmax)
  SINGLE_CORE Softmax_fp32_fp32(DeeployNetwork_layer4_tensor, DeeployNetwork_output_0, 80, 10);

  SINGLE_CORE deeploy_free(DeeployNetwork_layer4_tensor);
}
void InitNetwork(__attribute__((unused)) uint32_t core_id, __attribute__((unused)) uint32_t numThreads) {

  DeeployNetwork_input_0 = (float32_t *)deeploy_malloc(4 * 192);
  DeeployNetwork_output_0 = (float32_t *)deeploy_malloc(4 * 80);
  DeeployNetwork_inputs[0] = (void *)DeeployNetwork_input_0;
  DeeployNetwork_outputs[0] = (void *)DeeployNetwork_output_0;
}
