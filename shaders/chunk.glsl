// A tile's primitives, fetched in order into shared memory a chunk at a time.

// Set-up's records, moved to the tile's first pixel. An edge's z becomes its whole value there.
shared uvec4 chunk[CHUNK * SETUP_QUADWORDS];
// Each primitive's columns of the tile, and its rows from bit 16.
shared uint extents[CHUNK];

uvec4 field(uint primitive, uint quadword) {
    return chunk[primitive * SETUP_QUADWORDS + quadword];
}

uint bit_run(int first, int last) {
    return first > last ? 0u : (2u << last) - (1u << first);
}

void fetch_outline(uint from, uint to, uvec4 header, ivec2 move, ivec2 first, ivec2 last) {
    uint scanmsk = header.x >> SCANMSK_AT & 3u;
    uint rows = bit_run(first.y, last.y) & (scanmsk == 2u ? 0xAAu : scanmsk == 3u ? 0x55u : 0xFFu);
    if (has(header.x, HAS_EDGES)) {
        uint width = primitives[from + Z_WHOLE].w;
        bool inside = width == HALF_PLANE;
        for (uint i = 0u; i < 3u; i++) {
            ivec4 edge = ivec4(primitives[from + EDGES + i]);
            // Far from an edge only its side matters, which leaves room to step in 32 bits.
            edge.z = clamp(edge.z + edge.x * move.x + edge.y * move.y, -1 << 26, 1 << 26);
            if (!edge_reaches(edge, i == 0u ? width : HALF_PLANE, first, last)) rows = 0u;
            inside = inside && !edge_reaches(ivec4(-edge.xy, ~edge.z, 0), HALF_PLANE, first, last);
            chunk[to + EDGES + i] =
                uvec4(edge.xy, 16 * edge.z + edge.w, 8 * (abs(edge.x) + abs(edge.y)));
        }
        if (inside) header.x &= ~HAS_EDGES;
    }
    chunk[to + HEADER] = header;
    extents[lane % CHUNK] = bit_run(first.x, last.x) | rows << 16;
}

void fetch_z(uint from, uint to, ivec2 move) {
    uvec4 whole = primitives[from + Z_WHOLE], part = primitives[from + Z_PART];
    uvec2 sum = wide_add(wide_product(int(part.y), move.x), wide_product(int(part.z), move.y));
    sum = wide_add(sum, uvec2(part.x, 0u));
    whole.x += whole.y * uint(move.x) + whole.z * uint(move.y)
               + (sum.x >> Z_FRACTION | sum.y << (32u - Z_FRACTION));
    chunk[to + Z_WHOLE] = whole;
    chunk[to + Z_PART] = uvec4(sum.x & Z_FRACTION_MASK, part.yzw);
    chunk[to + LIMITS] = primitives[from + LIMITS];
}

void fetch_planes(uint from, uint to, ivec2 move) {
    uvec4 x = primitives[from + 1u], y = primitives[from + 2u];
    chunk[to] = primitives[from] + x * uint(move.x) + y * uint(move.y);
    chunk[to + 1u] = x;
    chunk[to + 2u] = y;
}

// Four threads, one in each quarter of the workgroup, fetch each primitive.
void fetch_primitive(bool present, uint primitive) {
    uint from = primitive * SETUP_QUADWORDS, to = lane % CHUNK * SETUP_QUADWORDS,
         quarter = lane / CHUNK;
    uvec4 header = present ? primitives[from + HEADER] : uvec4(0u, 0u, 0x7FFu, 0u);
    ivec2 move = tile - header_pixel(header.z);
    ivec2 first = max(-move, patch_first), last = min(header_pixel(header.w) - tile, patch_last);
    if (any(greaterThan(first, last))) {
        if (quarter == 0u) extents[lane] = 0u;
    } else if (quarter == 0u) {
        fetch_outline(from, to, header, move, first, last);
    } else if (quarter == 1u) {
        fetch_z(from, to, 16 * move);
    } else {
        uint planes = quarter == 2u ? COORDINATES : COLORS;
        fetch_planes(from + planes, to + planes, 16 * move);
    }
}

// The position of set bit number `n`, counted from 0.
uint nth_bit(uint mask, uint n) {
    uint position = 0u;
    for (uint width = 16u; width != 0u; width >>= 1) {
        uint below = uint(bitCount(mask >> position << (32u - width)));
        if (n >= below) {
            n -= below;
            position += width;
        }
    }
    return position;
}

// Mask words that `exchange` holds at once, each followed by its first primitive.
const uint WINDOW = PIXELS / 2u;

shared uint summaries[MAX_PRIMITIVES / 1024u];

// The walk through a bin, the same in every thread.
struct Walk {
    uint bin, summary_words;
    // Mask words in the bin, and those brought into the window so far.
    uint words, fetched;
    // The window's next word and its end, and the bits already taken from that word.
    uint next, end, taken;
};

Walk begin_walk() {
    Walk walk = Walk(0u, (job.primitives + 1023u) / 1024u, 0u, 0u, 0u, 0u, 0u);
    if (!has(job.flags, JOB_BINNED)) return walk;
    uvec2 bin = tile_index >> (job.grid >> 24);
    walk.bin = job.first_bin + (bin.y * (job.grid & 0xFFFFu) + bin.x) * (job.grid >> 16 & 255u);
    if (lane < walk.summary_words) summaries[lane] = scratch[SUMMARIES_AT + walk.bin + lane];
    barrier();
    for (uint i = 0u; i < walk.summary_words; i++) walk.words += uint(bitCount(summaries[i]));
    return walk;
}

void fill_window(inout Walk walk) {
    uint count = min(walk.words - walk.fetched, WINDOW);
    if (lane < count) {
        uint rank = walk.fetched + lane, summary = 0u;
        for (; rank >= uint(bitCount(summaries[summary])); summary++)
            rank -= uint(bitCount(summaries[summary]));
        uint word = 32u * summary + nth_bit(summaries[summary], rank);
        exchange[2u * lane] = scratch[MASKS_AT + 32u * walk.bin + word];
        exchange[2u * lane + 1u] = 32u * word;
    }
    barrier();
    walk.fetched += count;
    walk.next = 0u;
    walk.end = count;
}

// Fetches the next chunk and returns its size, which is 0 at the end. Every thread calls this.
uint fetch_chunk(inout Walk walk) {
    uint place = lane % CHUNK, count = 0u, number = place;
    if (!has(job.flags, JOB_BINNED)) {
        count = job.primitives - walk.fetched;
        walk.fetched = job.primitives;
    } else if (walk.next < walk.end || walk.fetched < walk.words) {
        // The last chunk may still be in use.
        if (walk.fetched != 0u) barrier();
        if (walk.next == walk.end) fill_window(walk);
        uint own_word = 0u, own_rank = 0u;
        while (count < CHUNK && walk.next < walk.end) {
            if (place >= count) {
                own_word = walk.next;
                own_rank = place - count + walk.taken;
            }
            uint left = uint(bitCount(exchange[2u * walk.next])) - walk.taken,
                 now = min(left, CHUNK - count);
            count += now;
            walk.taken = now == left ? 0u : walk.taken + now;
            walk.next += now == left ? 1u : 0u;
        }
        number = exchange[2u * own_word + 1u] + nth_bit(exchange[2u * own_word], own_rank);
    }
    if (count != 0u) {
        fetch_primitive(place < count, job.first_primitive + number);
        barrier();
    }
    return count;
}
