// The CRTC's read circuits and merge circuit.

#include "crtc.glsl"
#include "swizzle.glsl"

layout(std430, binding = 0) MEMORY_ACCESS buffer Memory { uint local_memory[]; };

const uint CIRCUIT_CT32 = 0u;
const uint CIRCUIT_CT24 = 1u;

uvec4 channels(uint color) {
    return uvec4(color, color >> 8, color >> 16, color >> 24) & 0xFFu;
}

// Finds the source pixel, and the cell within it, that a circuit shows at a position.
// In a half-height buffer the bottom field's first line lies above row 0, in row -1.
bool find_pixel(Source source, ivec2 position, out ivec2 pixel, out ivec2 cell) {
    uvec2 offset = uvec2(position - source.position);
    if (any(greaterThanEqual(offset, uvec2(source.extent)))) return false;
    ivec2 cells = ivec2(offset * uvec2(source.per_cell) >> PER_CELL_BITS) - ivec2(0, crtc.field_offset);
    pixel = cells >> source.cell_shift;
    cell = cells - (pixel << source.cell_shift);
    return true;
}

Location locate_source(Source source, uint x, uint y) {
    return locate(source.bp, source.bw, source.psm, x & 2047u, y & 2047u);
}

// The sums of a pixel's channels over the sample planes in a mask: red and blue, green and alpha.
uvec2 sum_samples(Source source, ivec2 pixel, uint planes) {
    uvec2 at = uvec2(source.origin + ivec2(pixel.x, clamp(pixel.y, 0, source.last_row)));
    bool packed_rgb = source.packed_rgb != 0u;
    Location first = locate_source(source, packed_rgb ? 3u * at.x >> 1 : at.x, at.y);
    uvec2 sums = uvec2(0u);
    for (; planes != 0u; planes &= planes - 1u) {
        uint plane = uint(findLSB(planes)) * MEMORY_WORDS;
        uint color = local_memory[plane + first.word] >> first.bit;
        if (packed_rgb) {
            Location second = locate_source(source, (3u * at.x >> 1) + 1u, at.y);
            color = color & 0xFFFFu | local_memory[plane + second.word] >> second.bit << 16;
            color = color >> 8u * (at.x & 1u) & 0xFFFFFFu | 0x80000000u;
        } else if (source.psm == CIRCUIT_CT24) {
            color = color & 0xFFFFFFu | 0x80000000u;
        } else if (source.psm != CIRCUIT_CT32) {
            color = (color & 0x1Fu) << 3 | (color & 0x3E0u) << 6 | (color & 0x7C00u) << 9
                | (color & 0x8000u) << 16;
        }
        sums += uvec2(color, color >> 8) & 0x00FF00FFu;
    }
    return sums;
}

uvec4 unpack_sums(uvec2 sums) {
    return uvec4(sums & 0xFFFFu, sums >> 16);
}

// Circuit 1 over the background, rounded to nearest.
uvec3 merge(uvec4 first, uvec3 background) {
    uint weight = crtc.weight == WEIGHT_FROM_ALPHA ? min(2u * first.a, 255u) : crtc.weight;
    return (first.rgb * weight + background * (255u - weight) + 127u) / 255u;
}
