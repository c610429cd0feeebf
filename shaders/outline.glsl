// Set-up of coverage: which positions a primitive holds.

struct Outline {
    // The bounding box, inclusive.
    ivec2 first, last;
    uint flags;
    // Each edge's value at p is dot(step, p - point) + constant; inside is not negative.
    ivec2 steps[3], points[3];
    int constants[3];
    uint width;
    int full_coverage;
};

// An outline of just a box.
Outline box_outline(ivec2 first, ivec2 last) {
    const ivec2 NONE[3] = ivec2[](ivec2(0), ivec2(0), ivec2(0));
    return Outline(first, last, 0u, NONE, NONE, int[](0, 0, 0), HALF_PLANE, 0);
}

// An edge as a primitive stores it, counted from the first pixel.
ivec4 rebased_edge(Outline outline, int i) {
    ivec2 whole = outline.steps[i] * (outline.first - (outline.points[i] >> 4));
    ivec2 part = outline.steps[i] * (outline.points[i] & 15);
    int rest = outline.constants[i] - part.x - part.y;
    return ivec4(outline.steps[i], whole.x + whole.y + (rest >> 4), rest & 15);
}

// The most positions that `tighten` tests.
const int FEW_POSITIONS = 48;

// Shrinks a small box to the pixels in which one of the first `samples` samples is covered, and
// moves the edges with it. Most primitives of a distant mesh cover none.
void tighten(inout Outline outline, inout ivec4 edges[3], uint samples) {
    ivec2 size = outline.last - outline.first + 1;
    if (!has(outline.flags, HAS_EDGES) || size.x * size.y * int(samples) > FEW_POSITIONS) return;
    ivec3 a = ivec3(edges[0].x, edges[1].x, edges[2].x),
          b = ivec3(edges[0].y, edges[1].y, edges[2].y);
    ivec3 c = 16 * clamp(ivec3(edges[0].z, edges[1].z, edges[2].z), -1 << 26, 1 << 26)
              + ivec3(edges[0].w, edges[1].w, edges[2].w);
    ivec2 first = size, last = ivec2(-1), pixel = ivec2(0);
    for (uint i = 0u; pixel.y < size.y;) {
        ivec2 at = 16 * pixel + ivec2(list2[OFFSETS_AT / 2u + i]);
        ivec3 value = c + a * at.x + b * at.y;
        bool covered = uint(value.x) < outline.width && (value.y | value.z) >= 0;
        if (covered) {
            first = min(first, pixel);
            last = max(last, pixel);
        }
        if (covered || ++i == samples) {
            i = 0u;
            pixel = pixel.x + 1 < size.x ? ivec2(pixel.x + 1, pixel.y) : ivec2(0, pixel.y + 1);
        }
    }
    for (int i = 0; i < 3; i++) edges[i].z += edges[i].x * first.x + edges[i].y * first.y;
    outline.last = outline.first + last;
    outline.first += first;
}

// Puts the major axis first, or puts it back.
ivec2 major_first(ivec2 v, bool x_major) {
    return x_major ? v : v.yx;
}

bool is_x_major(ivec2 delta) {
    return abs(delta.x) >= abs(delta.y);
}

// The pixels that a line or an AA1 triangle can touch.
Outline wide_box(ivec2 low, ivec2 high) {
    return box_outline((low - 16) >> 4, (high + 32) >> 4);
}

void limit_major_axis(inout Outline outline, bool x_major, int first, int last) {
    outline.first = major_first(ivec2(first, major_first(outline.first, x_major).y), x_major);
    outline.last = major_first(ivec2(last, major_first(outline.last, x_major).y), x_major);
}

// Whether a line's end, major coordinate first, has left its pixel's diamond.
bool has_exited(ivec2 end, int direction) {
    ivec2 offset = end - ((end + 8) & ~15);
    int distance = abs(offset.x) + abs(offset.y);
    return offset.x * direction > 0 && (distance > 8 || (distance == 8 && offset.y >= 0));
}

Outline line_outline(ivec2 from, ivec2 to, bool aa1) {
    Outline outline = wide_box(min(from, to), max(from, to));
    bool x_major = is_x_major(to - from);
    ivec2 start = major_first(from, x_major), end = major_first(to, x_major), delta = end - start;
    int direction = delta.x < 0 ? -1 : 1;
    int first = ((start.x + 8) >> 4) + (has_exited(start, direction) ? direction : 0);
    int last = ((end.x + 8) >> 4) - (has_exited(end, direction) ? 0 : direction);
    limit_major_axis(outline, x_major, direction > 0 ? first : last, direction > 0 ? last : first);

    int pixel = 16 * abs(delta.x);
    outline.flags = HAS_EDGES | ALONG_LINE | (aa1 ? AA1_RAMP : 0u);
    outline.steps[0] = major_first(ivec2(delta.y * direction, -abs(delta.x)), x_major);
    outline.points[0] = from;
    outline.constants[0] = aa1 ? pixel : pixel / 2;
    outline.width = uint(aa1 ? 2 * pixel : pixel);
    outline.full_coverage = pixel;
    return outline;
}

// `p` starts at the edge whose fringe is wanted, if one is. `winding` is the sign of the area.
Outline triangle_outline(ivec2 p[3], int winding, bool fringe) {
    ivec2 low = min(p[0], min(p[1], p[2])), high = max(p[0], max(p[1], p[2]));
    Outline outline = box_outline((low + 8) >> 4, (high + 8) >> 4);
    if (fringe) outline = wide_box(min(p[0], p[1]), max(p[0], p[1]));
    outline.flags = HAS_EDGES;
    for (int i = 0; i < 3; i++) {
        ivec2 along = (p[(i + 1) % 3] - p[i]) * winding, step = ivec2(-along.y, along.x);
        bool top_or_left = step.x > 0 || (step.x == 0 && step.y > 0);
        outline.steps[i] = step;
        outline.points[i] = p[i];
        outline.constants[i] = top_or_left ? 0 : -1;
    }
    if (fringe) {
        bool x_major = is_x_major(p[1] - p[0]);
        int from = major_first(p[0], x_major).x, to = major_first(p[1], x_major).x;
        limit_major_axis(outline, x_major, (min(from, to) + 15) >> 4, (max(from, to) - 1) >> 4);
        // The strip starts exactly where the interior stops.
        outline.steps[0] = -outline.steps[0];
        outline.constants[0] = ~outline.constants[0];
        outline.width = uint(16 * abs(to - from));
        outline.full_coverage = outline.constants[0];
        outline.flags |= ALONG_LINE | AA1_RAMP;
    }
    return outline;
}
