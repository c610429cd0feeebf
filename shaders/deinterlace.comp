#version 450
// Makes a picture from the last two fields, which scanout has woven into one image.

layout(local_size_x = 16, local_size_y = 8) in;

#include "crtc.glsl"

layout(binding = 2, rgba8ui) uniform uimage2D picture;
layout(binding = 3, rgba8ui) readonly uniform uimage2D woven;

// A change up to STILL is noise; the previous field fades out over the RAMP levels above it.
const uint STILL = 4u;
const uint RAMP = 16u;

// The pixel at the same place in the next line up or down, which is of the other field.
uvec4 neighbour(ivec2 pixel, int direction) {
    int line = direction * (1 << crtc.line_shift);
    int row = pixel.y + line;
    if (row < 0 || row >= crtc.size.y) row = clamp(pixel.y - line, 0, crtc.size.y - 1);
    return imageLoad(woven, ivec2(pixel.x, row));
}

void main() {
    ivec2 pixel;
    if (!own_pixel(pixel)) return;
    bool fresh = in_this_field(pixel.y);
    if (fresh && crtc.deinterlacer == DEINTERLACE_SAMPLES) return;

    uvec4 here = imageLoad(woven, pixel);
    uvec4 above = neighbour(pixel, -1);
    uvec4 below = neighbour(pixel, 1);
    uvec3 between = above.rgb + below.rgb + 1u >> 1;
    uvec3 color = here.rgb;
    if (crtc.deinterlacer == DEINTERLACE_BLEND) {
        color = above.rgb + 2u * here.rgb + below.rgb + 2u >> 2;
    } else if (!fresh && crtc.deinterlacer == DEINTERLACE_BOB) {
        color = between;
    } else if (!fresh && crtc.deinterlacer != DEINTERLACE_WEAVE) {
        if (crtc.deinterlacer == DEINTERLACE_SAMPLES) between = imageLoad(picture, pixel).rgb;
        uint motion = clamp(max(here.a, max(above.a, below.a)), STILL, STILL + RAMP) - STILL;
        color = (here.rgb * (RAMP - motion) + between * motion + RAMP / 2u) / RAMP;
    }
    imageStore(picture, pixel, uvec4(color, 255u));
}
