// The pixel pipeline after texturing: fog, the alpha test, blending and dither.

const uint AFAIL_FB_ONLY = 1u;
const uint AFAIL_ZB_ONLY = 2u;
const uint AFAIL_RGB_ONLY = 3u;

ivec3 apply_fog(ivec3 color, uint fogcol, int f) {
    ivec3 fog = unpack_color(fogcol).rgb;
    return fog + ((color - fog) * f >> 8);
}

bool passes_alpha_test(uint atst, int alpha, int reference) {
    // For each outcome of the comparison, a bit for each ATST that accepts it.
    uint accepted = alpha < reference ? 0x8Eu : alpha == reference ? 0x3Au : 0xE2u;
    return (accepted >> atst & 1u) != 0u;
}

// The signed DIMX entry for a pixel.
int dither_offset(uint record, ivec2 pixel) {
    uint rows = list[record + DRAW_DIMX_LOW_AT + (uint(pixel.y) >> 1 & 1u)];
    return bitfieldExtract(int(rows), (pixel.y & 1) * 16 + (pixel.x & 3) * 4, 3);
}

// ((A - B) * C >> 7) + D is (Cs * source + Cd * destination) >> 7, with each weight a multiple of
// C plus a constant. x is the source's and y the destination's.
struct Blend {
    ivec2 per_c, constant;
};

Blend make_blend(uint control, int source_alpha) {
    if (control_pabe(control) && source_alpha < 128) return Blend(ivec2(0), ivec2(128, 0));
    // Selector 0 is Cs, 1 is Cd and 2 neither.
    ivec3 selected = ivec3(1u) << uvec3(control_a(control), control_b(control), control_d(control));
    ivec3 source = selected & 1, destination = selected >> 1 & 1;
    return Blend(ivec2(source.x - source.y, destination.x - destination.y), 128 * ivec2(source.z, destination.z));
}

// The colour to store, before FBMSK. `c` is the blend's C unless that is the destination's alpha.
uint blend_pixel(uint control, Blend blend, ivec4 source, int c, uint old, int dither) {
    ivec4 destination = unpack_color(old);
    ivec2 weights = blend.per_c * (c < 0 ? destination.a : c) + blend.constant;
    ivec3 rgb = (source.rgb * weights.x + destination.rgb * weights.y + 128 * dither) >> 7;
    rgb = control_colclamp(control) ? clamp(rgb, 0, 255) : rgb & 255;
    return uint(rgb.r | rgb.g << 8 | rgb.b << 16 | source.a << 24) | (control_fba(control) ? 0x80000000u : 0u);
}
