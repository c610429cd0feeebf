#version 450
// EXTWRITE, a sample plane for each z. The destination may be what the circuits read, so one
// dispatch merges into a scratch buffer and a second stores that.

layout(local_size_x = 16, local_size_y = 8) in;

#define MEMORY_ACCESS
#include "circuit.glsl"

layout(std430, binding = 5) buffer Scratch { uint scratch[]; };
layout(push_constant) uniform Step { uint first_plane; uint stores; };

bool read_circuit(Source source, ivec2 position, uint plane, inout uvec4 color) {
    ivec2 pixel, cell;
    if (!find_pixel(source, position, pixel, cell)) return false;
    color = unpack_sums(sum_samples(source, pixel, 1u << plane * source.has_samples));
    return true;
}

// BT.601 in 16.16, with luma from 16 to 235 and chroma from 16 to 240.
uvec3 to_ycbcr(ivec3 c) {
    ivec3 sums = c.r * ivec3(16829, -9714, 28784) + c.g * ivec3(33039, -19070, -24103)
        + c.b * ivec3(6416, 28784, -4681);
    return uvec3(sums + (ivec3(16, 128, 128) << 16) + 0x8000) >> 16;
}

uint convert(uvec4 color) {
    uvec3 ycbcr = to_ycbcr(ivec3(color.rgb));
    uint c = crtc.emodc, a = crtc.emoda;
    uvec3 rgb = c == 0u ? color.rgb : c == 1u ? ycbcr.xxx : c == 2u ? ycbcr : color.aaa;
    uint alpha = a == 0u ? color.a : a == 1u ? ycbcr.x : a == 2u ? ycbcr.x >> 1 : 0u;
    return rgb.r | rgb.g << 8 | rgb.b << 16 | alpha << 24;
}

void main() {
    ivec2 pixel;
    if (!own_pixel(pixel)) return;
    uint plane = first_plane + gl_WorkGroupID.z;
    int slot = (int(gl_WorkGroupID.z) * crtc.size.y + pixel.y) * crtc.size.x + pixel.x;
    if (stores != 0u) {
        uvec2 at = uvec2(crtc.write_origin + pixel);
        uint word = locate(crtc.exbp, crtc.exbw, CIRCUIT_CT32, at.x, at.y).word;
        local_memory[plane * MEMORY_WORDS + word] = scratch[slot];
        return;
    }
    ivec2 position = crtc.start + pixel * crtc.step;
    uvec4 first = uvec4(0u);
    uvec4 color = channels(crtc.background);
    bool has_second = read_circuit(crtc.sources[1], position, plane, color);
    if (read_circuit(crtc.sources[0], position, plane, first)) {
        color = uvec4(merge(first, color.rgb), has_second && crtc.amod != 0u ? color.a : first.a);
    }
    scratch[slot] = convert(color);
}
