// The texture unit: wrapping, palette and TEXA, filtering, mipmaps and TFX.

const uint TWO_CHANNELS = 0x00FF00FFu;

// A colour as red and blue, then green and alpha, so that one multiply filters two channels.
uvec2 split(uint color) {
    return uvec2(color, color >> 8) & TWO_CHANNELS;
}

// a + ((b - a) * f >> 4) on every channel.
uvec2 mix_channels(uvec2 a, uvec2 b, uint f) {
    return (a * (16u - f) + b * f) >> 4 & TWO_CHANNELS;
}

// A 16-bit pixel in 32-bit positions, and back.
uint widen_16(uint pixel) {
    return (pixel << 3 & 0xF8u) | (pixel << 6 & 0xF800u) | (pixel << 9 & 0xF80000u)
           | (pixel << 16 & 0x80000000u);
}

uint narrow_16(uint color) {
    return (color >> 3 & 0x1Fu) | (color >> 6 & 0x3E0u) | (color >> 9 & 0x7C00u)
           | (color >> 16 & 0x8000u);
}

// A 24-bit or widened 16-bit colour with its alpha from TEXA.
uint apply_texa(Draw draw, uint color) {
    uint rgb = color & 0xFFFFFFu;
    if (sampler_color(draw.sampling) == COLOR_16 && color >= 0x80000000u)
        return rgb | constants_ta1(draw.constants) << 24;
    return rgb == 0u && sampler_aem(draw.sampling) ? 0u : rgb | constants_ta0(draw.constants) << 24;
}

uint texel_mask(Draw draw) {
    return ~0u >> sampler_unused_bits(draw.sampling);
}

// The colour of a stored texel, which may have other bits above it.
uint texel_color(Draw draw, uint texel) {
    if (sampler_indexed(draw.sampling)) texel = scratch[draw.palette + (texel & texel_mask(draw))];
    if (sampler_color(draw.sampling) == COLOR_32) return texel;
    return apply_texa(draw, sampler_color(draw.sampling) == COLOR_16 ? widen_16(texel) : texel);
}

// The same for four, with their loads side by side.
uvec4 texel_colors(Draw draw, uvec4 texels) {
    if (sampler_indexed(draw.sampling)) {
        uvec4 at = draw.palette + (texels & texel_mask(draw));
        texels = uvec4(scratch[at.x], scratch[at.y], scratch[at.z], scratch[at.w]);
    }
    if (sampler_color(draw.sampling) == COLOR_32) return texels;
    if (sampler_color(draw.sampling) == COLOR_16) {
        texels =
            uvec4(widen_16(texels.x), widen_16(texels.y), widen_16(texels.z), widen_16(texels.w));
    }
    return uvec4(apply_texa(draw, texels.x), apply_texa(draw, texels.y), apply_texa(draw, texels.z),
                 apply_texa(draw, texels.w));
}

// Texel `first` and the next along one axis, wrapped, as a pair.
uint wrap_pair(uint wrap, uint level, int first) {
    int a = int(wrap_a(wrap) >> level), b = int(wrap_b(wrap) >> level);
    ivec2 pair = ivec2(first, first + 1);
    pair = wrap_clamp(wrap) ? min(max(pair, a), b) : (pair & a) | b;
    return uint(pair.x | pair.y << 16);
}

uvec2 sample_level(Draw draw, uint surface, uint origin, uint level, ivec2 uv, bool linear) {
    uv = (uv >> level) - (linear ? 8 : 0);
    uint kind = sampler_swizzle(draw.sampling);
    uint x = wrap_pair(draw.wrap_u, level, uv.x >> 4), y = wrap_pair(draw.wrap_v, level, uv.y >> 4);
    Swizzled s = swizzle(kind, x, y);
    uint z_swizzle = sampler_z_swizzle(draw.sampling) ? Z_SWIZZLE : 0u;
    uvec2 rows = surface_bp(surface) * BLOCK_WORDS
                 + (uvec2(y & 0xFFFFu, y >> 16) >> page_height_shift(kind))
                       * page_row_words(kind, surface_bw(surface));

    // Each of these holds the left and right texel of a row.
    uvec2 words = s.word_x ^ uvec2(s.word_y & 0xFFFFu, s.word_y >> 16) * BOTH;
    uvec2 bits =
        s.bit_x + (uvec2(s.bit_y & 0xFFFFu, s.bit_y >> 16) + sampler_shift(draw.sampling)) * BOTH;
    uvec4 at =
        uvec4(words.x & 0xFFFFu, words.x >> 16, words.y & 0xFFFFu, words.y >> 16) + rows.xxyy;
    // A texel of no weight may lie outside a snapshot, and so outside the buffer.
    at = min(((at ^ z_swizzle) & (MEMORY_WORDS - 1u)) + origin, last_word);

    uint first = memory[at.x] >> (bits.x & 31u);
    if (!linear) return split(texel_color(draw, first));
    uvec4 colors = texel_colors(draw, uvec4(first, memory[at.y] >> (bits.x >> 16),
        memory[at.z] >> (bits.y & 31u), memory[at.w] >> (bits.y >> 16)));
    uvec2 f = uvec2(uv) & 15u;
    return mix_channels(mix_channels(split(colors.x), split(colors.y), f.x),
                        mix_channels(split(colors.z), split(colors.w), f.x), f.y);
}

// The filtered texel at `uv`, for the draw whose record is at `record`.
uvec2 sample_texture(Draw draw, uint record, uint plane, ivec2 uv, int lod) {
    bool linear = lod <= 0 ? lod_mag_linear(draw.lod) : lod_min_linear(draw.lod);
    uint origin = draw.origin + plane * draw.plane_stride;
    // Most textures have one level, and a fetch of their own drops all the shifts.
    if (lod <= 0 || lod_mxl(draw.lod) == 0u)
        return sample_level(draw, draw.level0, origin, 0u, uv, linear);
    uint clamped = uint(min(lod, 16 * int(lod_mxl(draw.lod))));
    uint weight = lod_trilinear(draw.lod) ? clamped & 15u : 0u;
    uint level = (lod_trilinear(draw.lod) ? clamped : clamped + 8u) >> 4;
    // One copy of the fetch serves both levels, coarser first.
    uvec2 color = uvec2(0u);
    for (int next = int(level + min(weight, 1u)); next >= int(level); next--) {
        uvec2 fetched =
            sample_level(draw, list[record + DRAW_LEVEL0_AT + next], origin, next, uv, linear);
        color = mix_channels(fetched, color, next == int(level) ? weight : 0u);
    }
    return color;
}

const uint TFX_MODULATE = 0u;
const uint TFX_DECAL = 1u;
const uint TFX_HIGHLIGHT = 2u;

ivec4 texture_function(uint sampling, uvec2 channels, ivec4 vertex) {
    ivec4 texel = ivec4(channels & 255u, channels >> 16), color = texel * vertex >> 7;
    uint tfx = sampler_tfx(sampling);
    if (tfx != TFX_MODULATE) {
        color.rgb = tfx == TFX_DECAL ? texel.rgb : color.rgb + vertex.a;
        color.a = texel.a + (tfx == TFX_HIGHLIGHT ? vertex.a : 0);
    }
    return min(ivec4(color.rgb, sampler_tcc(sampling) ? color.a : vertex.a), 255);
}
