#version 450
// Page operations: uploads and copies landing, snapshots, sample planes, and CLUT loads.
// Each thread gathers one destination word, so no word has two writers.

#define MEMORY_ACCESS coherent
#include "work.glsl"

layout(local_size_x = 128) in;
layout(std430, binding = 3) buffer Scratch { uint scratch[]; };
layout(push_constant) uniform Push {
    uint first_operation;
    uint samples;
};

#include "copy.glsl"

// Pixel `index` of an upload's payload.
uint payload_pixel(Source source, uint bits, uint index) {
    uint bit = index * bits, word = source.address + (bit >> 5), shift = bit & 31u;
    uint value = list[word] >> shift;
    if (shift + bits > 32u) value |= list[word + 1u] << (32u - shift);
    return value;
}

// Merges what a fragment puts in word `word` of local memory.
uint apply(Fragment fragment, uint word, uint plane, uint value) {
    Source source = load_Source(fragment.source);
    uint psm = surface_psm(source.destination), kind = psm_layout(psm), bits = psm_bits(psm);
    bool copied = source.surface != 0u;
    uint moved = low_bits(copied ? min(bits, psm_bits(surface_psm(source.surface))) : bits);
    uint in_page = ((word ^ psm_z_swizzle(psm)) - fragment.first_block * BLOCK_WORDS) % PAGE_WORDS;
    uint element_bits = kind == LAYOUT_32 ? 32u : bits;
    for (uint element = 0u, bit = psm_shift(psm); bit < 32u; element++, bit += element_bits) {
        // Outside the rectangle on the left or above, these wrap to very large values.
        uvec2 at = unswizzle(kind, in_page, element) + uvec2(signed_pair(fragment.corner));
        uint index = at.y * source.width + at.x;
        if (at.x < source.width && at.y < 4096u && index >= source.first_pixel
            && index < source.end_pixel) {
            uint pixel = copied ? source_pixel(source, at, plane)
                                : payload_pixel(source, bits, index - source.first_pixel);
            value = (value & ~(moved << bit)) | (pixel & moved) << bit;
        }
    }
    return value;
}

// A word of the operation's page, as it is with the waiting fragments applied.
uint resolve(Operation operation, uint word, uint plane) {
    uint block = 1u << (word / BLOCK_WORDS % 32u), value = 0u;
    if ((operation.kept & block) != 0u) {
        value = memory[word + ((operation.spread_in & block) != 0u ? plane * MEMORY_WORDS : 0u)];
    }
    for (uint i = 0u; i < operation.count; i++) {
        Fragment fragment = load_Fragment(operation.list + i * FRAGMENT_WORDS);
        if ((fragment.blocks & block) != 0u) value = apply(fragment, word, plane, value);
    }
    return value;
}

void write_page(Operation operation, uint index) {
    uint block = 1u << (index / BLOCK_WORDS), word = operation.page * PAGE_WORDS + index;
    if ((operation.blocks & block) == 0u) return;
    uint planes = (operation.spread_out & block) != 0u ? samples : 1u;
    bool differs = operation.count != 0u || (operation.spread_in & block) != 0u;
    uint value = 0u;
    // Plane 0 comes last, as the others may start from its old contents.
    for (uint plane = planes; plane-- != 0u;) {
        if (differs || plane == planes - 1u) value = resolve(operation, word, plane);
        memory[operation.destination + index + plane * operation.plane_stride] = value;
    }
}

void load_clut(Operation operation, uint entry) {
    uint argument = operation.second_argument;
    if (entry >= argument >> 23) return;
    bool in_a_row = (argument >> 22 & 1u) != 0u;
    uvec2 at =
        in_a_row ? uvec2((argument & 0x7FFu) + entry, argument >> 11 & 0x7FFu)
                 : uvec2((entry & 7u) | (entry >> 1 & 8u), (entry >> 3 & 1u) | (entry >> 4 & 14u));
    Location location = locate(operation.first_argument, at);
    // A palette that straddles pages has an operation for each.
    if (location.word / PAGE_WORDS != operation.page) return;
    scratch[operation.destination + entry] = resolve(operation, location.word, 0u) >> location.bit;
}

// Halfword `entry` of the groups listed at `groups`. Bit 31 of a group selects the high halves.
uint clut_slot(uint groups, uint entry) {
    uint group = list[groups + entry / 16u];
    return scratch[(group & 0x7FFFFFFFu) + entry % 16u] >> (group >> 31 << 4) & 0xFFFFu;
}

void main() {
    uint number = first_operation + gl_WorkGroupID.y, index = gl_GlobalInvocationID.x;
    Operation operation = load_Operation(OPERATIONS_AT + number * OPERATION_WORDS);
    if (operation.kind == OPERATION_PAGE) {
        write_page(operation, index);
    } else if (operation.kind == OPERATION_CLUT_LOAD) {
        load_clut(operation, index);
    } else if (operation.kind == OPERATION_CLUT_COMPOSE) {
        if (index < 16u * operation.count) {
            scratch[operation.destination + index] =
                clut_slot(operation.list, index) | clut_slot(operation.list + 16u, index) << 16;
        }
    } else if (gl_WorkGroupID.x < (operation.spread_out != 0u ? samples : 1u)) {
        copy_in_order(operation, gl_WorkGroupID.x);
    }
}
