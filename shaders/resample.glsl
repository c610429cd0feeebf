// Enhancement policy in the tiles: where an extra sample reads a drawn texture.

ivec2 sample_offset(uint index) {
    return ivec2(list2[OFFSETS_AT / 2u + index]);
}

// Picks the plane for sample `index`, whose offset is `offset`, and adjusts its coordinates `uv`
// and their range.
uint choose_plane(uint flags, Draw draw, uint index, ivec2 offset, inout ivec2 uv, inout ivec2 low,
                  inout ivec2 high) {
    if (index == 0u || !has(flags, FREE_U | FREE_V | REVERSED_U | REVERSED_V)) return index;
    bvec2 free = bvec2(has(flags, FREE_U), has(flags, FREE_V));
    offset = mix(offset, min(-offset, 7), bvec2(has(flags, REVERSED_U), has(flags, REVERSED_V)));
    uvec2 cell = uvec2(mix(offset + 8, uv & 15, free));
    uint plane = list[NEAREST_AT + 2u * cell.y + cell.x / 8u] >> (cell.x % 8u * 4u) & 15u;
    bool linear = lod_mag_linear(draw.lod) || lod_min_linear(draw.lod);
    if (linear) uv -= mix(ivec2(0), sample_offset(plane), free);
    if (control_shape(draw.control) == SHAPE_SPRITE) {
        low = mix(low, linear ? ((low - 8) & ~15) + 8 : low & ~15, free);
        high = mix(high, linear ? ((high + 7) & ~15) + 8 : high | 15, free);
    }
    return plane;
}
