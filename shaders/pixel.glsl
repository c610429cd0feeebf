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

// ((A - B) * C >> 7) + D, as one weight on each colour.
ivec3 blend(uint weights, ivec3 source, ivec3 destination, int c) {
    int on_source = blend_source_per_c(weights) * c + int(blend_source(weights));
    int on_destination = blend_destination_per_c(weights) * c + int(blend_destination(weights));
    return (source * on_source + destination * on_destination) >> 7;
}

// COLCLAMP and FBA.
uint finish_color(uint control, ivec3 rgb, int alpha) {
    rgb = control_colclamp(control) ? clamp(rgb, 0, 255) : rgb & 255;
    return uint(rgb.r | rgb.g << 8 | rgb.b << 16 | alpha << 24) | (control_fba(control) ? 0x80000000u : 0u);
}
