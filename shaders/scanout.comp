#version 450
// Reads both circuits, resolves their samples and merges them.
//
// When deinterlacing, this field's lines go to the woven image instead, each pixel with how much
// it has changed since the last such field in place of its alpha.

layout(local_size_x = 16, local_size_y = 8) in;

#define MEMORY_ACCESS readonly
#include "circuit.glsl"

layout(binding = 2, rgba8ui) writeonly uniform uimage2D picture;
layout(binding = 3, rgba8ui) uniform uimage2D woven;

// The mean of the samples that a circuit shows at a position.
bool resolve(Source source, ivec2 position, inout uvec4 color) {
    ivec2 pixel, cell;
    if (!find_pixel(source, position, pixel, cell)) return false;
    uint samples = crtc.cells[0][0];
    if (source.cell_shift.y != 0) samples = crtc.cells[cell.y][cell.x];
    uvec2 planes = uvec2(samples & 0xFFFFu, samples >> 16);
    if (source.has_samples == 0u) planes = min(planes, 1u);
    uvec2 sums = sum_samples(source, pixel, planes.x);
    if (planes.y != 0u) sums += sum_samples(source, pixel + ivec2(0, 1), planes.y);
    // For at most 32 samples, any reciprocal up to 3 too large gives the exact quotient.
    uint count = uint(bitCount(planes.x) + bitCount(planes.y));
    color = (unpack_sums(sums) + count / 2u) * (uint(1048576.0 / float(count)) + 2u) >> 20;
    return true;
}

void main() {
    ivec2 pixel;
    if (!own_pixel(pixel)) return;
    bool weaves = crtc.deinterlacer != DEINTERLACE_NONE
        && (crtc.has_history == 0u || in_this_field(pixel.y));
    bool shows = crtc.deinterlacer == DEINTERLACE_NONE || crtc.deinterlacer == DEINTERLACE_SAMPLES;
    if (!weaves && !shows) return;

    ivec2 position = crtc.start + pixel * crtc.step;
    uvec4 first = uvec4(0u);
    uvec4 color = channels(crtc.background);
    bool has_first = resolve(crtc.sources[0], position, first);
    if (!has_first || crtc.weight != 255u) resolve(crtc.sources[1], position, color);
    if (has_first) color.rgb = merge(first, color.rgb);

    if (shows) imageStore(picture, pixel, uvec4(color.rgb, 255u));
    if (weaves) {
        ivec3 change = ivec3(255);
        if (crtc.has_history != 0u) change = abs(ivec3(color.rgb - imageLoad(woven, pixel).rgb));
        imageStore(woven, pixel, uvec4(color.rgb, max(change.r, max(change.g, change.b))));
    }
}
