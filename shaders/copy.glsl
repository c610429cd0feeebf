// Local-to-local copies.

// The console reads this many pixels, writes them, and repeats. It is also the workgroup's size.
const uint BURST = 128u;

// The pixel at `at` in a copy's source rectangle, in the low bits.
uint source_pixel(Source source, uvec2 at, uint plane) {
    Location from = locate(source.surface, (uvec2(unsigned_pair(source.position)) + at) & 2047u);
    return memory[source.address + plane * source.plane_stride + from.word] >> from.bit;
}

shared uint burst_targets[BURST];

// A copy that reads what it has written: one workgroup takes one plane, burst by burst.
void copy_in_order(Operation operation, uint plane) {
    Source source = load_Source(operation.list);
    uint argument = operation.first_argument, lane = gl_LocalInvocationIndex;
    uvec2 corner = uvec2(argument, argument >> 11) & 2047u;
    uint moved = low_bits(
        min(psm_bits(surface_psm(source.destination)), psm_bits(surface_psm(source.surface))));
    for (uint first = source.first_pixel; first < source.end_pixel; first += BURST) {
        uint count = min(source.end_pixel - first, BURST), index = first + min(lane, count - 1u);
        uvec2 at = uvec2(index % source.width, index / source.width);
        if ((argument >> 22 & 1u) != 0u) at.y = operation.second_argument - 1u - at.y;
        if ((argument >> 23 & 1u) != 0u) at.x = source.width - 1u - at.x;
        uint pixel = source_pixel(source, at, plane) & moved;
        Location to = locate(source.destination, (corner + at) & 2047u);
        uint target = to.word * 32u + to.bit;
        burst_targets[lane] = target;
        memoryBarrierBuffer();
        barrier();

        // Where the destination overlaps itself, the later pixel wins.
        bool wins = lane < count;
        if (operation.count != 0u) {
            for (uint later = lane + 1u; later < count; later++)
                wins = wins && burst_targets[later] != target;
        }
        if (wins) {
            atomicAnd(memory[plane * MEMORY_WORDS + to.word], ~(moved << to.bit));
            atomicOr(memory[plane * MEMORY_WORDS + to.word], pixel << to.bit);
        }
        memoryBarrierBuffer();
        barrier();
    }
}
