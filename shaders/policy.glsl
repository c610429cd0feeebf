// Enhancement policy at set-up: how a primitive treats the extra samples. None of it affects
// sample 0. docs/number-formats.md states the rules.

// Whether a triangle is 2D art. `q` holds each vertex's Q, or 1 where Q is not used.
bool is_flat_art(ivec2 p[3], uvec3 z, uvec3 q, uint control) {
    if (z != z.xxx || q != q.xxx) return false;
    bool horizontal = p[0].y == p[1].y || p[1].y == p[2].y || p[2].y == p[0].y;
    bool vertical = p[0].x == p[1].x || p[1].x == p[2].x || p[2].x == p[0].x;
    // A billboard is flat and upright too, but is depth-tested and has the Q of its distance.
    return control_ztst(control) == ZTST_ALWAYS
           || (horizontal && vertical && q.x == floatBitsToUint(1.0));
}

// The larger change of a colour or fog plane across a sixteenth of a pixel.
uint color_slope(uint most, ivec3 plane) {
    uvec2 steps = min(uvec2(abs(plane.yz)), 1u << 30);
    return max(most, steps.x + steps.y);
}

// Whether the alpha test cuts a visible outline. A low reference under blending only drops what
// would hardly show.
bool cuts_out(Draw draw) {
    bool blends = control_a(draw.control) != control_b(draw.control);
    bool keeps_color = (control_afail(draw.control) & 1u) != 0u;
    return control_atst(draw.control) != ATST_ALWAYS && !keeps_color
           && !(blends && constants_aref(draw.constants) <= 16u);
}

// How often a triangle's interior is shaded. `footprint` is in 1/256 texel a pixel.
uint shading_rate(Draw draw, uint slope, uint footprint, uint scale) {
    if (slope > (4u << COLOR_FRACTION) / scale) return RATE_SAMPLE;
    bool sharp =
        cuts_out(draw)
        || (control_tme(draw.control) && !(lod_mag_linear(draw.lod) && lod_min_linear(draw.lod)));
    if (sharp) return footprint <= 64u && scale != 4u ? RATE_QUARTER : RATE_SAMPLE;
    if (footprint <= 192u / scale) return RATE_PIXEL;
    return footprint <= (scale == 4u ? 256u : 512u) ? RATE_QUARTER : RATE_SAMPLE;
}

// The footprint of a texture whose vertices have coordinates `u` and `v`, and quantised `q`.
uint texture_footprint(Basis basis, Draw draw, ivec3 u, ivec3 v, ivec3 q, uint exponent) {
    int nearest = max(q.x, max(q.y, q.z));
    if (nearest > 8 * min(q.x, min(q.y, q.z))) return ~0u;
    uvec2 most = max(uvec2(abs(plane(basis, u, 8u).yz)), uvec2(abs(plane(basis, v, 8u).yz)));
    int lod = level_of_detail(draw.lod, 4 * nearest, exponent);
    return max(most.x, most.y) >> (clamp(lod + 8, 0, 16 * int(lod_mxl(draw.lod))) >> 4);
}

// How a native primitive reads a drawn texture, given its coordinate planes and its Q.
uint native_texel_flags(Draw draw, bool fills, ivec3 u, ivec3 v, int q, uvec2 size) {
    // These scramble the picture's geometry, so each sample can only keep to its own plane.
    if (!fills || sampler_indexed(draw.sampling) || wrap_region_repeat(draw.wrap_u | draw.wrap_v)) {
        return READS_PLANES;
    }
    ivec2 along = ivec2(uvec2(abs(ivec2(u.y, v.z))) >> 5),
          across = ivec2(uvec2(abs(ivec2(u.z, v.y))) >> 5);
    bool fst = sampler_fst(draw.sampling);
    along = fst ? along >> 4 : project(along, 4 * q, size);
    across = fst ? across >> 4 : project(across, 4 * q, size);
    if (max(across.x, across.y) > 4) return READS_PLANES | FREE_U | FREE_V;
    if (max(along.x, along.y) < 96) return 0u;
    bvec2 locked =
        min(along.x, along.y) >= 384 ? bvec2(true) : lessThanEqual(abs(along - 256), ivec2(4));
    return READS_PLANES | (!locked.x ? FREE_U : u.y < 0 ? REVERSED_U : 0u)
                        | (!locked.y ? FREE_V : v.z < 0 ? REVERSED_V : 0u);
}
