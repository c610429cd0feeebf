#version 450
// The post-process upscaler: edge-adaptive enlargement, then contrast-adaptive sharpening.
// A workgroup enlarges its tile and a one-pixel rim into shared memory, and sharpens from there.

#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 128) in;

#include "crtc.glsl"

layout(binding = 2, rgba8ui) readonly uniform uimage2D picture;
layout(binding = 4, rgba8ui) writeonly uniform uimage2D enlarged;

const uvec2 TILE = uvec2(UPSCALE_WIDTH, UPSCALE_HEIGHT);
const uvec2 RIMMED = TILE + 2u;
// How far a clean edge narrows the kernel across it and widens it along it, out of 256.
const int STRETCH = 150;
// Gradient energy below which a direction means little.
const int FLAT = 64;

shared uint tile[RIMMED.x * RIMMED.y];

int luma(ivec3 color) {
    return color.r + 2 * color.g + color.b >> 2;
}

// n * 256 / d for |n| <= d < 2^22, rounded towards zero.
int ratio(int n, int d) {
    return sign(n) * int(uint(abs(n)) * 256u / uint(d));
}

// (1 - x^2)(1 - x^2 / 4)^4, which is close to Lanczos 2. Takes x^2 and gives the weight, in 1024ths.
int kernel(int square) {
    int window = max(1024 - (square >> 2), 0);
    window = window * window >> 10;
    return (1024 - square) * (window * window >> 10) >> 10;
}

ivec3 enlarge(ivec2 pixel) {
    // The source position in 64ths, biased by a pixel to keep it positive.
    ivec2 at = ivec2(uvec2(pixel * 64 + 32) / uint(crtc.upscale)) + 32;
    ivec2 corner = (at >> 6) - 2;
    ivec2 fraction = at & 63;
    ivec3 taps[16];
    int lumas[16];
    [[unroll]] for (int i = 0; i < 16; i++) {
        ivec2 tap = clamp(corner + ivec2(i & 3, i >> 2), ivec2(0), crtc.size - 1);
        taps[i] = ivec3(imageLoad(picture, tap).rgb);
        lumas[i] = luma(taps[i]);
    }

    // The structure tensor (xx, xy, yy) of the four nearest pixels gives the edge's direction.
    ivec3 tensor = ivec3(0);
    [[unroll]] for (int n = 0; n < 4; n++) {
        int i = 5 + (n & 1) + 4 * (n >> 1);
        ivec2 g = ivec2(lumas[i + 1] - lumas[i - 1], lumas[i + 4] - lumas[i - 4]);
        int weight = ((n & 1) != 0 ? fraction.x : 64 - fraction.x)
            * (n >= 2 ? fraction.y : 64 - fraction.y);
        tensor += weight * g.xxy * g.xyy;
    }
    tensor >>= 12;
    int energy = tensor.x + tensor.z + FLAT;
    int axial = STRETCH * ratio(tensor.x - tensor.z, energy) >> 8;
    int diagonal = STRETCH * ratio(2 * tensor.y, energy) >> 8;

    ivec3 sum = ivec3(0);
    int total = 0;
    [[unroll]] for (int i = 0; i < 16; i++) {
        ivec2 d = 64 * ivec2((i & 3) - 1, (i >> 2) - 1) - fraction;
        int square = (256 + axial) * d.x * d.x + 2 * diagonal * d.x * d.y + (256 - axial) * d.y * d.y;
        int weight = kernel(square >> 10);
        sum += weight * taps[i];
        total += weight;
    }
    uint divisor = uint(max(total, 1));
    ivec3 color = ivec3((uvec3(max(sum, 0)) + divisor / 2u) / divisor);
    // The negative lobes may steepen an edge, but not ring beyond the nearest pixels.
    ivec3 low = min(min(taps[5], taps[6]), min(taps[9], taps[10]));
    ivec3 high = max(max(taps[5], taps[6]), max(taps[9], taps[10]));
    return clamp(color, low, high);
}

ivec3 from_tile(uint index) {
    return ivec3(uvec3(tile[index]) >> uvec3(0, 8, 16) & 0xFFu);
}

ivec3 sharpen(uint index) {
    ivec3 centre = from_tile(index);
    ivec3 detail = 4 * centre;
    int low = luma(centre), high = low;
    [[unroll]] for (uint n = 0u; n < 4u; n++) {
        uint distance = n < 2u ? 1u : RIMMED.x;
        ivec3 next = from_tile((n & 1u) != 0u ? index + distance : index - distance);
        detail -= next;
        low = min(low, luma(next));
        high = max(high, luma(next));
    }
    // The gain falls as the contrast uses up the room that is left towards black and white.
    int room = min(low, 255 - high);
    int gain = ratio(room, room + high - low + 1) * crtc.sharpness / 100;
    return clamp(centre + (detail * gain + 128 >> 8), 0, 255);
}

void main() {
    ivec2 origin = ivec2(gl_WorkGroupID.xy * TILE);
    ivec2 size = crtc.size * crtc.upscale;
    for (uint i = gl_LocalInvocationIndex; i < RIMMED.x * RIMMED.y; i += gl_WorkGroupSize.x) {
        ivec2 pixel = origin + ivec2(i % RIMMED.x, i / RIMMED.x) - 1;
        ivec3 color = enlarge(clamp(pixel, ivec2(0), size - 1));
        tile[i] = uint(color.r | color.g << 8 | color.b << 16);
    }
    barrier();
    for (uint i = gl_LocalInvocationIndex; i < TILE.x * TILE.y; i += gl_WorkGroupSize.x) {
        uvec2 inside = uvec2(i % TILE.x, i / TILE.x);
        ivec2 pixel = origin + ivec2(inside);
        if (any(greaterThanEqual(pixel, size))) continue;
        imageStore(enlarged, pixel, uvec4(sharpen((inside.y + 1u) * RIMMED.x + inside.x + 1u), 255u));
    }
}
