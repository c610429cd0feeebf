#version 450
// Draws a pass: a thread for SAMPLES samples of a pixel, and as many workgroups for a tile as that
// takes. Each pixel walks, in order, just the primitives that cover it.

#include "work.glsl"

layout(constant_id = 0) const uint SAMPLES = 1u;
const uint PIXELS = TILE_WIDTH * TILE_HEIGHT;
const uint ALL_SAMPLES = (1u << SAMPLES) - 1u;

layout(local_size_x = PIXELS) in;
layout(std430, binding = 2) readonly buffer Primitives { uvec4 primitives[]; };
layout(std430, binding = 3) readonly buffer Scratch { uint scratch[]; };
layout(push_constant) uniform Push {
    TileJob job;
    // Of `memory`.
    uint last_word;
    // log2 of the workgroups that share a tile.
    uint group_shift;
};

// A thread's place in the shared arrays.
uint lane;
uint first_sample;
// The tile's first pixel, this thread's pixel, and its native position within the tile.
ivec2 tile, pixel, position;
// The tile's place in the job, and the corners of the part of it that this workgroup draws.
uvec2 tile_index;
ivec2 patch_first, patch_last;
ivec2 offsets[SAMPLES];
shared uint exchange[PIXELS];

#include "interpolation.glsl"
#include "primitive.glsl"
#include "lod.glsl"
#include "texture.glsl"
#include "pixel.glsl"
#include "resample.glsl"
#include "attachments.glsl"
#include "chunk.glsl"

int edge_at(ivec4 edge, ivec2 at) {
    return edge.z + edge.x * at.x + edge.y * at.y;
}

// This thread's samples that lie within a primitive's edges.
uint coverage(uint primitive, uint flags) {
    if (!has(flags, HAS_EDGES)) return ALL_SAMPLES;
    ivec4 a = ivec4(field(primitive, EDGES)), b = ivec4(field(primitive, EDGES + 1u)),
          c = ivec4(field(primitive, EDGES + 2u));
    uint width = field(primitive, Z_WHOLE).w;
    a.z = edge_at(a, position);
    b.z = edge_at(b, position);
    c.z = edge_at(c, position);
    if (has(flags, NATIVE | SAMPLE_0_ONLY)) {
        uint samples = has(flags, NATIVE) ? ALL_SAMPLES : first_sample == 0u ? 1u : 0u;
        return uint(a.z) < width && (b.z | c.z) >= 0 ? samples : 0u;
    }
    // An edge's w is as far as a sample's offset can move its value.
    if (SAMPLES > 2u && ((a.z + a.w) | (b.z + b.w) | (c.z + c.w)) < 0) return 0u;
    uint covered = 0u;
    for (uint k = 0u; k < SAMPLES; k++) {
        int others = (edge_at(b, offsets[k]) | edge_at(c, offsets[k])) & int(HALF_PLANE);
        if (uint(edge_at(a, offsets[k]) | others) < width) covered |= 1u << k;
    }
    return covered;
}

// Where a line's attributes are taken: no further along than its ends.
ivec2 clamp_to_line(uint primitive, ivec2 at) {
    uvec4 limits = field(primitive, LIMITS);
    ivec2 shift = 16 * (header_pixel(field(primitive, HEADER).z) - tile) - LIMIT_BIAS;
    // The minor axis has no gradient, but must stay near the tile for Z's sums to fit.
    return clamp(clamp(at, unsigned_pair(limits.z) + shift, unsigned_pair(limits.w) + shift),
                 at - 32, at + 32);
}

uint depth_at(uvec3 whole, ivec3 part, ivec2 at) {
    int fraction = part.x + part.y * at.x + part.z * at.y;
    return whole.x + whole.y * uint(at.x) + whole.z * uint(at.y) + uint(fraction >> Z_FRACTION);
}

// Tests Z at the `samples` if `test`, writes it at those that pass if `write`, and returns them.
uint depth_stage(uint primitive, uvec2 header, uint samples, bool test, bool write) {
    uvec3 whole = field(primitive, Z_WHOLE).xyz;
    ivec3 part = ivec3(field(primitive, Z_PART));
    uint most = ~0u >> (8u * control_z_narrowing(header.y));
    bool strictly = control_ztst(header.y) == ZTST_GREATER;
    int moves = has(header.x, NATIVE) ? 0 : 1;
    uint z[SAMPLES];
    for (uint k = 0u; k < SAMPLES; k++) z[k] = depth_at(whole, part, position + moves * offsets[k]);
    if (has(header.x, ALONG_LINE)) {
        for (uint k = 0u; k < SAMPLES; k++)
            z[k] = depth_at(whole, part, clamp_to_line(primitive, position + moves * offsets[k]));
    }
    for (uint k = 0u; k < SAMPLES; k++) {
        uint new = min(z[k], most), old = depths[slot(k)] & most;
        if (test && (new < old || (strictly && new == old))) samples &= ~(1u << k);
        if (write && has(samples, 1u << k)) write_depth(k, new, most);
    }
    return samples;
}

bool writes_z(uvec2 header) {
    return control_z_write(header.y) && !has(header.x, AA1_RAMP);
}

// The samples that a primitive covers and that pass DATE and the depth test.
uint visible_samples(uint primitive, uvec2 header) {
    uint samples = ALL_SAMPLES, control = header.y;
    if (control_date(control)) {
        for (uint k = 0u; k < SAMPLES; k++) {
            if (colors[slot(k)] >= 0x80000000u != control_datm(control)) samples &= ~(1u << k);
        }
        if (samples == 0u) return 0u;
    }
    samples &= coverage(primitive, header.x);
    bool test = control_ztst(control) != ZTST_ALWAYS;
    bool write = writes_z(header) && control_atst(control) == ATST_ALWAYS;
    return (test || write) && samples != 0u ? depth_stage(primitive, header, samples, test, write)
                                            : samples;
}

// min(127, 128 - 128 * distance), the distance being in pixels from the line or edge.
int aa1_coverage(uint primitive, ivec2 at) {
    int full = int(field(primitive, Z_PART).w);
    int span = full > 0 ? full : int(field(primitive, Z_WHOLE).w);
    int scaled = 128 * (span - abs(edge_at(ivec4(field(primitive, EDGES)), at) - full));
    return int(min(uint(scaled) / uint(span), 127u));
}

ivec4 planes_at(uint primitive, uint planes, ivec2 at) {
    return ivec4(field(primitive, planes) + field(primitive, planes + 1u) * uint(at.x)
                 + field(primitive, planes + 2u) * uint(at.y));
}

// The texel for this thread's sample `k`. `coordinates` holds the planes' values at `at`.
uvec2 texel(uint primitive, uint flags, Draw draw, uint record, uint k, ivec2 offset,
            ivec3 coordinates) {
    if (has(flags, OWN_PIXEL)) {
        uint own = colors[slot(k)];
        return split(texel_color(draw, is_16_bit(job.frame) ? narrow_16(own)
                                                            : own >> sampler_shift(draw.sampling)));
    }
    if (has(flags, NATIVE) && has(flags, FREE_U | FREE_V)) {
        ivec2 moved = ivec2(field(primitive, COORDINATES + 1u).xy) * offset.x
                      + ivec2(field(primitive, COORDINATES + 2u).xy) * offset.y;
        coordinates.xy += mix(ivec2(0), moved, bvec2(has(flags, FREE_U), has(flags, FREE_V)));
    }
    uvec4 header = field(primitive, HEADER);
    ivec2 uv = coordinates.xy >> UV_FRACTION;
    int q = coordinates.z >> (STQ_FRACTION - 2u);
    if (!sampler_fst(draw.sampling)) {
        uv = project(coordinates.xy >> (STQ_FRACTION - 2u), q,
                     uvec2(header.w >> 22 & 31u, header.w >> 27));
    }
    uvec4 limits = field(primitive, LIMITS);
    ivec2 low = signed_pair(limits.x), high = signed_pair(limits.y);
    uint plane = has(flags, READS_PLANES)
                     ? choose_plane(flags, draw, first_sample + k, offset, uv, low, high)
                     : 0u;
    int lod = level_of_detail(draw.lod, q, header.z >> 22);
    return sample_texture(draw, record, plane, clamp(uv, low, high), lod);
}

// The colour that enters the alpha test.
ivec4 shade(uint primitive, uint flags, Draw draw, uint record, uint k, ivec2 offset) {
    ivec2 sampled = position + (has(flags, NATIVE) ? ivec2(0) : offset);
    ivec2 at = has(flags, ALONG_LINE) ? clamp_to_line(primitive, sampled) : sampled;
    ivec4 color = clamp(planes_at(primitive, COLORS, at) >> COLOR_FRACTION, 0, 255);
    if (control_tme(draw.control) || control_fge(draw.control)) {
        ivec4 coordinates = planes_at(primitive, COORDINATES, at);
        if (control_tme(draw.control)) {
            color = texture_function(
                draw.sampling, texel(primitive, flags, draw, record, k, offset, coordinates.xyz),
                color);
        }
        if (control_fge(draw.control)) {
            color.rgb = apply_fog(color.rgb, extra_fogcol(draw.extra),
                                  clamp(coordinates.w >> COLOR_FRACTION, 0, 255));
        }
    }
    if (control_aa1(draw.control) && (!control_abe(draw.control) || color.a == 128)) {
        color.a = has(flags, AA1_RAMP) ? aa1_coverage(primitive, sampled) : 128;
    }
    return color;
}

// Blends one colour into the `samples`, storing the bits in `mask`.
void blend_samples(Draw draw, uint record, uint samples, ivec4 source, uint mask) {
    uint control = draw.control, selector = control_c(control);
    int dither = 0;
    if (control_dthe(control)) dither = dither_offset(record, pixel);
    bool opaque = draw.blend == NO_BLENDING || (control_pabe(control) && source.a < 128);
    int c = selector == 0u ? source.a : selector == 2u ? int(constants_fix(draw.constants)) : 128;
    bool c_from_frame = selector == 1u && !control_frame_24(control);
    uint result = 0u, blended = 0u;
    bool ready = opaque;
    if (opaque) result = finish_color(control, source.rgb + dither, source.a);
    for (uint k = 0u; k < SAMPLES; k++) {
        if (SAMPLES != 1u && !has(samples, 1u << k)) continue;
        uint old = colors[slot(k)];
        // Neighbouring samples often hold the same colour, and then share the result.
        if (!opaque && (!ready || old != blended)) {
            ivec4 destination = unpack_color(old);
            ivec3 rgb =
                blend(draw.blend, source.rgb, destination.rgb, c_from_frame ? destination.a : c);
            result = finish_color(control, rgb + dither, source.a);
            blended = old;
            ready = true;
        }
        write_color(k, result, mask);
    }
}

void draw_samples(uint primitive, uvec2 header, uint samples) {
    uint record = DRAWS_AT + (header.x >> DRAW_AT) * DRAW_WORDS;
    Draw draw = load_Draw(record);
    uint atst = control_atst(draw.control), afail = control_afail(draw.control), late_z = 0u;
    if (draw.frame_mask == 0u && atst == ATST_ALWAYS) return;
    while (samples != 0u) {
        uint k = SAMPLES == 1u ? 0u : uint(findLSB(samples));
        uint group = list[SHADING_AT + 16u * (header.x >> RATE_AT & 3u) + first_sample + k];
        ivec2 offset = ivec2(bitfieldExtract(int(group), 16, 8), int(group) >> 24);
        group = (group & 0xFFFFu) >> first_sample & samples;
        samples = SAMPLES == 1u ? 0u : samples & ~group;

        ivec4 source = shade(primitive, header.x, draw, record, k, offset);
        uint mask = draw.frame_mask;
        if (atst != ATST_ALWAYS) {
            bool passes = passes_alpha_test(atst, source.a, int(constants_aref(draw.constants)));
            if (passes || afail == AFAIL_ZB_ONLY) late_z |= group;
            if (!passes)
                mask &= afail == AFAIL_FB_ONLY ? ~0u : afail == AFAIL_RGB_ONLY ? 0xFFFFFFu : 0u;
        }
        if (mask != 0u) blend_samples(draw, record, group, source, mask);
    }
    if (late_z != 0u && writes_z(header)) depth_stage(primitive, header, late_z, false, true);
}

// Pixel `index` of a tile in Morton order, so that any run of threads is a compact patch, which a
// small triangle fills better than a strip. Bit `pair_bit` gives x3.
ivec2 tile_pixel(uint index, uint pair_bit) {
    uint below = (1u << pair_bit) - 1u, rest = (index & below) | (index >> 1 & ~below);
    return ivec2((rest & 1u) | (rest >> 1 & 2u) | (rest >> 2 & 4u) | (index >> pair_bit & 1u) << 3,
                 (rest >> 1 & 1u) | (rest >> 2 & 2u) | (rest >> 3 & 4u));
}

void main() {
    lane = gl_LocalInvocationIndex;
    tile_index = uvec2(gl_WorkGroupID.x >> group_shift, gl_WorkGroupID.y);
    uint group = gl_WorkGroupID.x & ((1u << group_shift) - 1u);
    // A tile's workgroups each take a patch with all its samples; but where colour and Z share
    // words, each takes the whole tile in one plane.
    uint lane_shift = has(job.flags, JOB_SHARED_WORDS) ? 0u : group_shift;
    first_sample = SAMPLES * (lane_shift == 0u ? group : lane & ((1u << lane_shift) - 1u));
    uint first_index = lane_shift == 0u ? 0u : group * PIXELS >> lane_shift;
    // A patch must hold both pixels of a 16-bit word.
    uint pair_bit = is_16_bit(job.frame | job.z) ? 6u - lane_shift : 6u;
    patch_first = tile_pixel(first_index, pair_bit);
    patch_last = tile_pixel(first_index + ((PIXELS - 1u) >> lane_shift), pair_bit);
    ivec2 local = tile_pixel(first_index + (lane >> lane_shift), pair_bit);
    tile = (unsigned_pair(job.origin) + ivec2(tile_index)) * ivec2(TILE_WIDTH, TILE_HEIGHT);
    pixel = tile + local;
    position = 16 * local;
    for (uint k = 0u; k < SAMPLES; k++) offsets[k] = sample_offset(first_sample + k);

    Walk walk = begin_walk();
    if (has(job.flags, JOB_BINNED) && walk.words == 0u) return;
    uint own_extent = 1u << local.x | 0x10000u << local.y;
    bool loaded = false;
    for (uint count; (count = fetch_chunk(walk)) != 0u;) {
        uint candidates = 0u;
        for (uint i = 0u; i < count; i += 4u) {
            uvec4 missed =
                own_extent & ~uvec4(extents[i], extents[i + 1u], extents[i + 2u], extents[i + 3u]);
            uvec4 bits = mix(uvec4(0u), uvec4(1u, 2u, 4u, 8u), equal(missed, uvec4(0u)));
            candidates |= (bits.x | bits.y | bits.z | bits.w) << i;
        }
        if (!loaded && candidates != 0u) {
            load_pixel(field(uint(findLSB(candidates)), HEADER).x);
            loaded = true;
        }
        while (candidates != 0u) {
            // Pass over hidden primitives first, so that threads shade together.
            // lavapipe 22.3 loses values that leave a divergent loop from its body, so the loops
            // of these shaders test at the top.
            uint primitive = 0u, samples = 0u;
            uvec2 header = uvec2(0u);
            while (samples == 0u && candidates != 0u) {
                primitive = uint(findLSB(candidates));
                candidates &= candidates - 1u;
                header = field(primitive, HEADER).xy;
                samples = visible_samples(primitive, header);
            }
            if (samples != 0u) draw_samples(primitive, header, samples);
        }
    }
    store_tile();
}
