// A primitive after set-up: SETUP_QUADWORDS quadwords. Edges and planes count from the native
// position of the first pixel of its bounding box; a tile moves them to its own first pixel.

// Flags | draw << 19, Control, first pixel | Q's exponent << 22, last pixel | S's size << 22 |
// T's size << 27.
const uint HEADER = 0u;
// Three edges: the steps a and b, the value >> 4, and its low four bits.
const uint EDGES = 1u;
// Z's whole part: value, x step, y step; and the width of the first edge's strip.
const uint Z_WHOLE = 4u;
// Z's fraction, likewise; and the first edge's value at which AA1 coverage is full.
const uint Z_PART = 5u;
// (U or S, V or T, Q, fog): value, x step, y step.
const uint COORDINATES = 6u;
// RGBA, likewise.
const uint COLORS = 9u;
// The ranges of U and V, and the least and greatest position along a line, plus LIMIT_BIAS.
const uint LIMITS = 12u;
const int LIMIT_BIAS = 32;

// Without this, it covers its whole bounding box.
const uint HAS_EDGES = 1u;
// A line or an AA1 fringe.
const uint ALONG_LINE = 2u;
const uint AA1_RAMP = 4u;
const uint OWN_PIXEL = 8u;
// Every pixel that it covers gets a new value, whatever the old one.
const uint REPLACES_COLOR = 16u;
const uint REPLACES_Z = 32u;
const uint SCANMSK_AT = 6u;
// The rest are policy: see policy.glsl.
const uint NATIVE = 1u << 8;
const uint SAMPLE_0_ONLY = 1u << 9;
const uint RATE_AT = 10u;
const uint READS_PLANES = 1u << 12;
const uint FREE_U = 1u << 13;
const uint FREE_V = 1u << 14;
const uint REVERSED_U = 1u << 15;
const uint REVERSED_V = 1u << 16;
const uint DRAW_AT = 19u;

const uint RATE_SAMPLE = 0u;
const uint RATE_QUARTER = 1u;
const uint RATE_PIXEL = 2u;

// The strip of a triangle's first edge: every value that is not negative.
const uint HALF_PLANE = 0x80000000u;

const uint ZTST_ALWAYS = 1u;
const uint ZTST_GREATER = 3u;
const uint ATST_ALWAYS = 1u;

bool has(uint flags, uint flag) {
    return (flags & flag) != 0u;
}

ivec2 header_pixel(uint word) {
    return ivec2(word & 0x7FFu, word >> 11 & 0x7FFu);
}

// Whether an edge's strip can hold a sample of the pixels `first` to `last`.
bool edge_reaches(ivec4 edge, uint width, ivec2 first, ivec2 last) {
    ivec2 a = edge.xy * (first - 1), b = edge.xy * (last + 1);
    ivec2 high = max(a, b), low = min(a, b);
    return edge.z + high.x + high.y >= 0
        && (width == HALF_PLANE || edge.z + low.x + low.y <= int(width >> 4));
}
