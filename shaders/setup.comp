#version 450
// Turns vertices into edges and planes, and bins them: a thread for each primitive.

#include "work.glsl"

layout(local_size_x = 64) in;
layout(std430, binding = 2) writeonly buffer Primitives { uvec4 primitives[]; };
layout(std430, binding = 3) buffer Scratch { uint scratch[]; };
layout(push_constant) uniform Push {
    uint primitive_count;
    // Fewer than the workgroup's size leaves more threads for each large primitive's bins.
    uint per_workgroup;
    uint samples;
    uint scale;
    uint shade_every_sample;
};

#include "interpolation.glsl"
#include "primitive.glsl"
#include "lod.glsl"
#include "outline.glsl"
#include "planes.glsl"
#include "policy.glsl"
#include "binning.glsl"

// Each attribute of the three vertices. With UV, `s` holds both coordinates.
struct Vertices {
    ivec2 p[3];
    uvec3 z, rgba, s, t, q, fog;
};

Vertices load_vertices(uvec2 entry, Draw draw) {
    uvec3 numbers = placement_first_vertex(draw.placement)
                    + uvec3(unsigned_pair(entry.x), primitive_last_vertex(entry.y));
    Vertices v;
    for (int i = 0; i < 3; i++) {
        uint at = (VERTICES_AT + numbers[i] * VERTEX_WORDS) / 2u;
        uvec2 a = list2[at], b = list2[at + 1u], c = list2[at + 2u];
        v.p[i] = unsigned_pair(a.x) - unsigned_pair(draw.xyoffset);
        v.z[i] = a.y;
        v.rgba[i] = b.x;
        v.s[i] = b.y;
        v.t[i] = c.x;
        v.q[i] = c.y & ~255u;
        v.fog[i] = c.y & 255u;
    }
    return v;
}

// The planes of the texture coordinates, and the range that they are clamped to.
struct Mapping {
    ivec3 u, v, q;
    ivec2 low, high;
    // Q's exponent, and the sizes that `project` takes.
    uint exponent;
    uvec2 size;
    // Each vertex's coordinates in sixteenths of a texel, and its quantised Q.
    ivec3 vertex_u, vertex_v, vertex_q;
};

// `lead` is how far the anchor lies from a triangle's least x, or from a sprite's first pixel.
Mapping map_texture(Vertices vertices, Draw draw, Basis basis, bool sprite, ivec2 lead) {
    Mapping m;
    bool fst = sampler_fst(draw.sampling);
    uvec2 size = uvec2(sampler_tw(draw.sampling), sampler_th(draw.sampling));
    uint fraction = fst ? UV_FRACTION : STQ_FRACTION;
    ivec3 s = ivec3(vertices.s & 0xFFFFu), t = ivec3(vertices.s >> 16), q = ivec3(0);
    m.vertex_u = s;
    m.vertex_v = t;
    m.exponent = 0u;
    if (!fst) {
        m.exponent = largest_exponent(vertices.q);
        uvec2 largest =
            max(uvec2(largest_exponent(vertices.s), largest_exponent(vertices.t)), m.exponent);
        size = min(size + largest - m.exponent, 27u);
        for (int i = 0; i < 3; i++) {
            s[i] = quantise(vertices.s[i], vertices.q[i], largest.x);
            t[i] = quantise(vertices.t[i], vertices.q[i], largest.y);
            q[i] = quantise(vertices.q[i], vertices.q[i], m.exponent);
            ivec2 uv = project(4 * ivec2(s[i], t[i]), 4 * q[i], size);
            m.vertex_u[i] = uv.x;
            m.vertex_v[i] = uv.y;
        }
    }
    m.vertex_q = q;
    m.size = size;
    ivec2 low = min(vertices.p[0], vertices.p[2]), high = max(vertices.p[0], vertices.p[2]);
    if (sprite) {
        s = vertices.p[0].x == low.x ? s.xzx : s.zxz;
        t = vertices.p[0].y == low.y ? t.xxz : t.zzx;
    }
    ivec2 x_signs;
    m.u = plane(basis, s, fraction, x_signs.x);
    m.v = plane(basis, t, fraction, x_signs.y);
    m.q = plane(basis, q, fraction);

    if (!sprite) {
        // Keeps increasing coordinates short, and decreasing ones exact, left of the anchor too.
        m.u.x -= x_signs.x * lead.x;
        m.v.x -= x_signs.y * lead.x;
        ivec2 a = ivec2(m.vertex_u.x, m.vertex_v.x), b = ivec2(m.vertex_u.y, m.vertex_v.y),
              c = ivec2(m.vertex_u.z, m.vertex_v.z);
        m.low = min(a, min(b, c));
        m.high = max(a, max(b, c));
        return m;
    }
    // Makes the first row and column exact.
    if (s.y > s.x) m.u.x += lead.x;
    if (t.z > t.x) m.v.x += lead.y;
    ivec2 value = ivec2(m.u.x, m.v.x), step = ivec2(m.u.y, m.v.z);
    ivec2 a = value + step * (lead - basis.to_first),
          b = value + step * (((high - 1) & ~15) - low - basis.to_first);
    a = fst ? a >> UV_FRACTION : project(a >> (STQ_FRACTION - 2u), 4 * q.z, size);
    b = fst ? b >> UV_FRACTION : project(b >> (STQ_FRACTION - 2u), 4 * q.z, size);
    m.low = min(a, b);
    m.high = max(a, b);
    return m;
}

// The flags that let a tile skip loading what a sprite replaces.
uint replacing_flags(Draw draw) {
    uint control = draw.control;
    if (control_atst(control) != ATST_ALWAYS || control_ztst(control) != ZTST_ALWAYS
        || control_date(control))
        return 0u;
    bool blends = draw.blend != NO_BLENDING;
    return (draw.frame_mask == ~0u && !blends ? REPLACES_COLOR : 0u)
         | (control_z_write(control) && control_z_narrowing(control) != 1u ? REPLACES_Z : 0u);
}

void set_up(uint index) {
    uvec2 entry = list2[PRIMITIVES_AT / 2u + index];
    Draw draw = load_Draw(DRAWS_AT + primitive_draw(entry.y) * DRAW_WORDS);
    Vertices vertices = load_vertices(entry, draw);
    ivec2 p[3] = vertices.p;
    uint control = draw.control, shape = control_shape(control), part = primitive_part(entry.y);
    uint at = index * SETUP_QUADWORDS;
    bool sprite = shape == SHAPE_SPRITE, triangle = shape == SHAPE_TRIANGLE;
    ivec2 low = min(p[0], min(p[1], p[2])), high = max(p[0], max(p[1], p[2]));

    // A line is the edge that starts at its first vertex.
    int edge = int(max(part, 1u)) - 1;
    ivec2 turned[3] = p;
    if (edge == 1) turned = ivec2[](p[1], p[2], p[0]);
    if (edge == 2) turned = ivec2[](p[2], p[0], p[1]);
    uvec2 area = wide_subtract(wide_product(p[1].x - p[0].x, p[2].y - p[0].y),
                               wide_product(p[2].x - p[0].x, p[1].y - p[0].y));
    int winding = wide_is_negative(area) ? -1 : 1;
    uint twice_area = area.x * uint(winding);

    Outline outline = box_outline((low + (sprite ? 15 : 8)) >> 4, (high + (sprite ? -1 : 8)) >> 4);
    if (triangle) outline = triangle_outline(turned, winding, part != 0u);
    if (shape == SHAPE_LINE) outline = line_outline(p[0], p[1], control_aa1(control));

    bool textured = control_tme(control), fills = sprite || (triangle && part == 0u);
    uvec3 used_q =
        textured && !sampler_fst(draw.sampling) ? vertices.q : uvec3(floatBitsToUint(1.0));
    bool native = samples == 1u
                  || (triangle ? is_flat_art(p, vertices.z, used_q, control)
                               : shape != SHAPE_LINE || low.x == high.x || low.y == high.y
                                     || (control_aa1(control) && scale == 1u));
    if (native && triangle && fills) {
        outline.first = (low + 15) >> 4;
        outline.last = (high - 1) >> 4;
    }
    outline.first = max(outline.first, unsigned_pair(draw.scissor_min));
    outline.last = min(outline.last, unsigned_pair(draw.scissor_max));
    bool sample_0_only = !native && part != 0u && scale == 1u;
    ivec4 edges[3] =
        ivec4[](rebased_edge(outline, 0), rebased_edge(outline, 1), rebased_edge(outline, 2));
    if (all(lessThanEqual(outline.first, outline.last)))
        tighten(outline, edges, native || sample_0_only ? 1u : samples);
    if (any(greaterThan(outline.first, outline.last)) || (triangle && twice_area == 0u)) {
        primitives[at + HEADER] = uvec4(0u, 0u, 0x7FFu, 0u);
        return;
    }

    Basis basis = constant_basis();
    ivec2 lead = ivec2(0), least = ivec2(-LIMIT_BIAS), greatest = ivec2(0x8000);
    if (has(outline.flags, ALONG_LINE)) {
        basis = line_basis(edge, turned[0], turned[1], outline.first);
        // Clamping the minor axis too changes nothing, as no plane varies along it.
        least = clamp(min(turned[0], turned[1]) - 16 * outline.first, least, greatest);
        greatest = clamp(max(turned[0], turned[1]) - 16 * outline.first, least, greatest);
    } else if (triangle) {
        ivec2 anchor;
        basis = triangle_basis(p, winding, twice_area, outline.first, anchor);
        lead.x = anchor.x - low.x;
    } else if (sprite) {
        if (textured) basis = sprite_basis(low, high, outline.first);
        lead = -low & 15;
        vertices.z = vertices.z.zzz;
        vertices.q = vertices.q.zzz;
        vertices.fog = vertices.fog.zzz;
    }
    if (sprite || !control_iip(control)) vertices.rgba = vertices.rgba.zzz;

    uvec3 whole, fraction;
    z_plane(basis, vertices.z, whole, fraction);
    primitives[at + Z_WHOLE] = uvec4(whole, outline.width);
    primitives[at + Z_PART] = uvec4(fraction, outline.full_coverage);

    ivec3 colors[4];
    ivec3 fog = color_plane(basis, control_fge(control) ? ivec3(vertices.fog) : ivec3(0));
    uint slope = color_slope(0u, fog);
    for (int i = 0; i < 4; i++) {
        colors[i] = color_plane(basis, ivec3(vertices.rgba >> (8 * i) & 255u));
        slope = color_slope(slope, colors[i]);
    }
    Mapping m = Mapping(ivec3(0), ivec3(0), ivec3(0), ivec2(0), ivec2(0), 0u, uvec2(0u), ivec3(0),
                        ivec3(0), ivec3(0));
    if (textured) m = map_texture(vertices, draw, basis, sprite, lead);
    for (int i = 0; i < 3; i++) {
        primitives[at + COORDINATES + i] = uvec4(m.u[i], m.v[i], m.q[i], fog[i]);
        primitives[at + COLORS + i] = uvec4(colors[0][i], colors[1][i], colors[2][i], colors[3][i]);
    }
    primitives[at + LIMITS] =
        uvec4(pack_pair(m.low), pack_pair(m.high), pack_pair(least + LIMIT_BIAS),
              pack_pair(greatest + LIMIT_BIAS));

    uint flags = outline.flags | extra_scanmsk(draw.extra) << SCANMSK_AT
                 | primitive_draw(entry.y) << DRAW_AT;
    if (primitive_own_pixel(entry.y)) {
        flags |= OWN_PIXEL;
    } else if (textured && sampler_drawn(draw.sampling)) {
        flags |= native ? native_texel_flags(draw, fills, m.u, m.v, m.vertex_q.z, m.size)
                        : READS_PLANES | FREE_U | FREE_V;
    }
    if (sprite && !has(flags, OWN_PIXEL)) flags |= replacing_flags(draw);
    if (native) flags |= NATIVE;
    if (sample_0_only) flags |= SAMPLE_0_ONLY;
    if (!has(flags, OWN_PIXEL | READS_PLANES)) {
        if (native) {
            flags |= RATE_PIXEL << RATE_AT;
        } else if (fills && shade_every_sample == 0u) {
            uint footprint = textured ? texture_footprint(basis, draw, m.vertex_u, m.vertex_v,
                                                          m.vertex_q, m.exponent)
                                      : 0u;
            flags |= shading_rate(draw, slope, footprint, scale) << RATE_AT;
        }
    }

    for (int i = 0; i < 3; i++) primitives[at + EDGES + i] = uvec4(edges[i]);
    uvec2 corners =
        uvec2(outline.first.x | outline.first.y << 11, outline.last.x | outline.last.y << 11);
    primitives[at + HEADER] = uvec4(flags, control, corners.x | m.exponent << 22,
                                    corners.y | m.size.x << 22 | m.size.y << 27);
    bin(load_Pass(PASSES_AT + placement_pass(draw.placement) * PASS_WORDS), index, outline, edges);
}

void main() {
    if (gl_LocalInvocationIndex == 0u) large_count = 0u;
    barrier();
    uint index = gl_WorkGroupID.x * per_workgroup + gl_LocalInvocationIndex;
    if (gl_LocalInvocationIndex < per_workgroup && index < primitive_count) set_up(index);
    barrier();
    bin_large();
}
