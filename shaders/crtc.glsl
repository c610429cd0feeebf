// What every scanout shader is told.

#include "crtc_layout.glsl"

layout(std140, binding = 1) uniform Uniforms { Parameters crtc; };

// The pixel of a dispatch over `crtc.size`; false beyond it.
bool own_pixel(out ivec2 pixel) {
    pixel = ivec2(gl_GlobalInvocationID.xy);
    return all(lessThan(pixel, crtc.size));
}

// Whether a row of the merged picture belongs to the field being shown.
bool in_this_field(int row) {
    return (row >> crtc.line_shift & 1) == crtc.parity;
}
