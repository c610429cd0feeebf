// A tile's colour and Z, held on chip for a whole pass. A thread touches only its own pixel's
// samples until the store.

// 16-bit colours are held widened. 24-bit values keep their word's top byte.
shared uint colors[SAMPLES * PIXELS];
shared uint depths[SAMPLES * PIXELS];

// From a thread to the one whose pixel lies eight to the right.
const uint PARTNER = PIXELS / 2u;

// A bit for each sample that has been written.
uint dirty_colors = 0u, dirty_depths = 0u;
// The bits written, where colour and Z share words; such a job has one sample a thread.
uint written_color_bits = 0u, written_depth_bits = 0u;

uint slot(uint k) {
    return k * PIXELS + lane;
}

bool is_16_bit(uint surface) {
    return (surface_psm(surface) & 2u) != 0u;
}

uint plane_word(Location location, uint k) {
    return location.word + (first_sample + k) * MEMORY_WORDS;
}

// Loads what the pixel's first primitive, which has `flags`, does not replace.
void load_pixel(uint flags) {
    if (has(job.flags, JOB_FRAME) && !has(flags, REPLACES_COLOR)) {
        Location at = locate(job.frame, uvec2(pixel));
        for (uint k = 0u; k < SAMPLES; k++) {
            uint word = memory[plane_word(at, k)];
            colors[slot(k)] = is_16_bit(job.frame) ? widen_16(word >> at.bit) : word;
        }
    }
    if (has(job.flags, JOB_DEPTH) && !has(flags, REPLACES_Z)) {
        Location at = locate(job.z, uvec2(pixel));
        for (uint k = 0u; k < SAMPLES; k++) depths[slot(k)] = memory[plane_word(at, k)] >> at.bit;
    }
}

void write_color(uint k, uint color, uint mask) {
    colors[slot(k)] = (colors[slot(k)] & ~mask) | (color & mask);
    dirty_colors |= 1u << k;
    if (SAMPLES == 1u) written_color_bits |= mask;
}

void write_depth(uint k, uint z, uint mask) {
    depths[slot(k)] = (depths[slot(k)] & ~mask) | z;
    dirty_depths |= 1u << k;
    if (SAMPLES == 1u) written_depth_bits |= mask;
}

void store_bits(uint surface, uint value, uint mask) {
    if (mask == 0u) return;
    Location at = locate(surface, uvec2(pixel));
    atomicAnd(memory[plane_word(at, 0u)], ~(mask << at.bit));
    atomicOr(memory[plane_word(at, 0u)], (value & mask) << at.bit);
}

uint stored_value(bool color, bool narrow, uint index) {
    if (!color) return narrow ? depths[index] & 0xFFFFu : depths[index];
    return narrow ? narrow_16(colors[index]) : colors[index];
}

// `dirty` marks this pixel's samples, and `partner_dirty` those of the pixel eight to the right.
void store_buffer(bool color, uint dirty, uint partner_dirty) {
    uint surface = color ? job.frame : job.z;
    bool narrow = is_16_bit(surface);
    // Two 16-bit pixels eight apart share a word, which the left one stores.
    if (narrow && (lane & PARTNER) != 0u) return;
    if (!narrow) partner_dirty = 0u;
    if ((dirty | partner_dirty) == 0u) return;
    Location at = locate(surface, uvec2(pixel));
    for (uint k = 0u; k < SAMPLES; k++) {
        bool own = has(dirty, 1u << k), partner = has(partner_dirty, 1u << k);
        if (!own && !partner) continue;
        uint word = stored_value(color, narrow, slot(k));
        if (narrow) {
            uint kept = (own ? 0u : 0xFFFFu) | (partner ? 0u : 0xFFFF0000u);
            word = (word | stored_value(color, narrow, slot(k) + PARTNER) << 16) & ~kept;
            if (kept != 0u) word |= memory[plane_word(at, k)] & kept;
        }
        memory[plane_word(at, k)] = word;
    }
}

// Every thread of the workgroup calls this.
void store_tile() {
    if (SAMPLES == 1u && has(job.flags, JOB_SHARED_WORDS)) {
        memoryBarrierBuffer();
        barrier();
        store_bits(job.z, depths[lane], written_depth_bits);
        memoryBarrierBuffer();
        barrier();
        bool narrow = is_16_bit(job.frame);
        store_bits(job.frame, stored_value(true, narrow, lane),
                   narrow ? narrow_16(written_color_bits) : written_color_bits);
        return;
    }
    uint partner = 0u;
    if (is_16_bit(job.frame | job.z)) {
        barrier();
        exchange[lane] = dirty_colors | dirty_depths << 16;
        barrier();
        partner = exchange[lane | PARTNER];
    }
    store_buffer(false, dirty_depths, partner >> 16);
    store_buffer(true, dirty_colors, partner & 0xFFFFu);
}
