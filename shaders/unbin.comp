#version 450
// Clears the bins that a work list used, touching only the words that its summaries name.

#include "work.glsl"

layout(local_size_x = 128) in;
layout(std430, binding = 3) buffer Scratch { uint scratch[]; };
layout(push_constant) uniform Push { uint bins; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    uint summary = index < bins ? scratch[SUMMARIES_AT + index] : 0u;
    if (summary != 0u) scratch[SUMMARIES_AT + index] = 0u;
    for (; summary != 0u; summary &= summary - 1u) {
        scratch[MASKS_AT + 32u * index + uint(findLSB(summary))] = 0u;
    }
}
