// The buffers that every drawing and transfer stage binds.

// Stages that only read or write ordinary data leave this empty.
#ifndef MEMORY_ACCESS
#define MEMORY_ACCESS
#endif

// The planes of local memory, then the pool of snapshots.
layout(std430, binding = 0) MEMORY_ACCESS buffer Memory { uint memory[]; };

// The work list's staging memory.
layout(std430, binding = 1) readonly buffer List { uint list[]; };
layout(std430, binding = 1) readonly buffer List2 { uvec2 list2[]; };
layout(std430, binding = 1) readonly buffer List4 { uvec4 list4[]; };

#include "layout.glsl"
#include "swizzle.glsl"

ivec2 unsigned_pair(uint word) {
    return ivec2(word & 0xFFFFu, word >> 16);
}

ivec2 signed_pair(uint word) {
    return ivec2(bitfieldExtract(int(word), 0, 16), int(word) >> 16);
}

uint pack_pair(ivec2 pair) {
    return (uint(pair.x) & 0xFFFFu) | uint(pair.y) << 16;
}

ivec4 unpack_color(uint color) {
    return ivec4(color & 255u, color >> 8 & 255u, color >> 16 & 255u, color >> 24);
}

Location locate(uint surface, uvec2 pixel) {
    return locate(surface_bp(surface), surface_bw(surface), surface_psm(surface), pixel.x, pixel.y);
}
