// Binning: a bit for each primitive in each bin that it may touch, and a summary bit for each word
// of those. The bits start clear, and unbin.comp clears them again.

// A primitive over more bins than this is shared out among the workgroup.
const int FEW_BINS = 6;

struct Binned {
    ivec4 edges[3];
    uint width;
    // The first bin's first pixel, counted from the primitive's first pixel.
    ivec2 corner;
    ivec2 bins;
    // The first bin's summary word for this primitive, and the primitive's number in its pass.
    uint summary;
    uint number;
    uint grid;
};

shared Binned large[gl_WorkGroupSize.x];
shared uint large_count;

void mark(Binned binned, int index) {
    ivec2 bin = ivec2(uint(index) % uint(binned.bins.x), uint(index) / uint(binned.bins.x));
    ivec2 size = ivec2(TILE_WIDTH, TILE_HEIGHT) << (binned.grid >> 24);
    ivec2 first = binned.corner + bin * size, last = first + size - 1;
    if (edge_reaches(binned.edges[0], binned.width, first, last)
        && edge_reaches(binned.edges[1], HALF_PLANE, first, last)
        && edge_reaches(binned.edges[2], HALF_PLANE, first, last)) {
        uint summary =
            binned.summary
            + (uint(bin.y) * (binned.grid & 0xFFFFu) + uint(bin.x)) * (binned.grid >> 16 & 255u);
        uint word = binned.number / 32u % 32u;
        summary = min(summary, MAX_BINS - 1u);
        atomicOr(scratch[MASKS_AT + 32u * summary + word], 1u << (binned.number % 32u));
        atomicOr(scratch[SUMMARIES_AT + summary], 1u << word);
    }
}

// Marks a small primitive's bins at once, and leaves a large one to `bin_large`.
void bin(Pass pass, uint primitive, Outline outline, ivec4 edges[3]) {
    if (pass.grid == 0u) return;
    ivec2 origin = unsigned_pair(pass.origin) * ivec2(TILE_WIDTH, TILE_HEIGHT);
    uvec2 shift = uvec2(findMSB(uvec2(TILE_WIDTH, TILE_HEIGHT))) + (pass.grid >> 24);
    ivec2 first = (outline.first - origin) >> shift, last = (outline.last - origin) >> shift;
    uint number = primitive - pass.first_primitive;
    uint first_bin = uint(first.y) * (pass.grid & 0xFFFFu) + uint(first.x);
    uint summary = pass.first_bin + first_bin * (pass.grid >> 16 & 255u) + number / 1024u;
    ivec2 corner = origin + (first << shift) - outline.first, bins = last - first + 1;
    Binned binned = Binned(edges, outline.width, corner, bins, summary, number, pass.grid);
    if (bins.x * bins.y > FEW_BINS) {
        large[atomicAdd(large_count, 1u)] = binned;
        return;
    }
    for (int index = 0; index < bins.x * bins.y; index++) mark(binned, index);
}

void bin_large() {
    // Sixteen threads take each primitive, or more when there are few.
    uint team = large_count <= 2u ? gl_WorkGroupSize.x : 16u;
    for (uint i = gl_LocalInvocationIndex / team; i < large_count; i += gl_WorkGroupSize.x / team) {
        Binned binned = large[i];
        int count = binned.bins.x * binned.bins.y;
        for (int index = int(gl_LocalInvocationIndex % team); index < count; index += int(team))
            mark(binned, index);
    }
}
