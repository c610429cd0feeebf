// Where local memory keeps a pixel.
#ifndef SWIZZLE_GLSL
#define SWIZZLE_GLSL

const uint MEMORY_WORDS = 1u << 20;
const uint BLOCK_WORDS = 64u;
const uint PAGE_WORDS = 2048u;
// What the Z formats exclusive-or into a word's address.
const uint Z_SWIZZLE = 24u * BLOCK_WORDS;

const uint LAYOUT_32 = 0u;
const uint LAYOUT_16 = 1u;
const uint LAYOUT_16S = 2u;
const uint LAYOUT_8 = 3u;
const uint LAYOUT_4 = 4u;

// These take one of the 13 assigned values of a PSM field.
uint psm_layout(uint psm) {
    if ((psm & 7u) == 2u) return (psm & 8u) == 0u ? LAYOUT_16 : LAYOUT_16S;
    return psm == 0x13u ? LAYOUT_8 : psm == 0x14u ? LAYOUT_4 : LAYOUT_32;
}

uint psm_bits(uint psm) {
    return (psm & 7u) == 4u ? 4u : 32u - 8u * (psm & 3u);
}

// Where a pixel starts in its element: T8H, T4HL and T4HH use a word's top byte.
uint psm_shift(uint psm) {
    return psm == 0x2Cu ? 28u : psm == 0x1Bu || psm == 0x24u ? 24u : 0u;
}

uint psm_z_swizzle(uint psm) {
    return psm >= 0x30u ? Z_SWIZZLE : 0u;
}

uint low_bits(uint count) {
    return 0xFFFFFFFFu >> (32u - count);
}

// A pixel's address is the exclusive-or of a part that depends on x and a part that depends on y,
// plus the start of its row of pages. Each field holds two parts, 16 bits each, for the two columns
// and the two rows of a bilinear fetch.
struct Swizzled {
    uint word_x, word_y;
    uint bit_x, bit_y;
};

const uint BOTH = 0x10001u;

// `x` and `y` are pairs of coordinates below 2048.
Swizzled swizzle(uint kind, uint x, uint y) {
    Swizzled s;
    s.word_x = (x & BOTH) | (x & 6u * BOTH) << 1;
    s.word_y = (y & BOTH) << 1;
    s.bit_x = 0u;
    s.bit_y = 0u;
    if (kind == LAYOUT_32) {
        s.word_x |= (x & 8u * BOTH) << 3 | (x & 16u * BOTH) << 4 | (x & 0x7E0u * BOTH) << 5;
        s.word_y |= (y & 6u * BOTH) << 3 | (y & 8u * BOTH) << 4 | (y & 16u * BOTH) << 5;
    } else if (kind >= LAYOUT_8) {
        s.word_y |= ((y << 2) ^ (y << 1)) & 8u * BOTH;
        if (kind == LAYOUT_8) {
            s.word_x |= (x & 16u * BOTH) << 2 | (x & 32u * BOTH) << 3 | (x & 0x7C0u * BOTH) << 4;
            s.word_y |= (y & 12u * BOTH) << 2 | (y & 16u * BOTH) << 3 | (y & 32u * BOTH) << 4;
            s.bit_x = (x & 8u * BOTH) << 1;
            s.bit_y = (y & 2u * BOTH) << 2;
        } else {
            s.word_x |= (x & 32u * BOTH) << 2 | (x & 64u * BOTH) << 3 | (x & 0x780u * BOTH) << 4;
            s.word_y |= (y & 28u * BOTH) << 2 | (y & 32u * BOTH) << 3 | (y & 64u * BOTH) << 4;
            s.bit_x = x & 24u * BOTH;
            s.bit_y = (y & 2u * BOTH) << 1;
        }
    } else {
        s.word_x |= (x & 16u * BOTH) << 3 | (x & 0x7C0u * BOTH) << 5;
        s.word_y |= (y & 14u * BOTH) << 3;
        s.bit_x = (x & 8u * BOTH) << 1;
        if (kind == LAYOUT_16) {
            s.word_x |= (x & 32u * BOTH) << 4;
            s.word_y |= (y & 16u * BOTH) << 4 | (y & 32u * BOTH) << 5;
        } else {
            s.word_x |= (x & 32u * BOTH) << 5;
            s.word_y |= (y & 16u * BOTH) << 5 | (y & 32u * BOTH) << 3;
        }
    }
    return s;
}

// log2 of a page's height.
uint page_height_shift(uint kind) {
    return kind == LAYOUT_32 ? 5u : kind == LAYOUT_4 ? 7u : 6u;
}

// Words from one row of pages to the next. T8 and T4 round an odd width down.
uint page_row_words(uint kind, uint bw) {
    return (kind >= LAYOUT_8 ? bw >> 1 : bw) * PAGE_WORDS;
}

// A word of one plane, and the bit at which the pixel starts.
struct Location {
    uint word;
    uint bit;
};

// `x` must be below 2048.
Location locate(uint bp, uint bw, uint psm, uint x, uint y) {
    uint kind = psm_layout(psm);
    Swizzled s = swizzle(kind, x, y & 0x7FFu);
    uint row = bp * BLOCK_WORDS + (y >> page_height_shift(kind)) * page_row_words(kind, bw);
    uint word = ((row + (s.word_x ^ s.word_y)) ^ psm_z_swizzle(psm)) & (MEMORY_WORDS - 1u);
    return Location(word, (s.bit_x | s.bit_y) + psm_shift(psm));
}

// The pixel of a page that element `index` of word `w` holds: the inverse of `swizzle`.
uvec2 unswizzle(uint kind, uint w, uint index) {
    uint x = (w & 1u) | (w >> 1 & 6u);
    uint y = w >> 1 & 1u;
    if (kind == LAYOUT_32) {
        return uvec2(x | (w >> 3 & 8u) | (w >> 4 & 16u) | (w >> 5 & 32u),
                     y | (w >> 3 & 6u) | (w >> 4 & 8u) | (w >> 5 & 16u));
    }
    if (kind < LAYOUT_8) {
        x |= index << 3 | (w >> 3 & 16u);
        y |= w >> 3 & 14u;
        return kind == LAYOUT_16 ? uvec2(x | (w >> 4 & 32u), y | (w >> 4 & 16u) | (w >> 5 & 32u))
                                 : uvec2(x | (w >> 5 & 32u), y | (w >> 5 & 16u) | (w >> 3 & 32u));
    }
    y |= (index & 1u) << 1 | (w >> 2 & 12u);
    x = (x ^ (((y << 1) ^ y) & 4u)) | (index >> 1) << 3;
    return kind == LAYOUT_8 ? uvec2(x | (w >> 2 & 16u) | (w >> 3 & 32u) | (w >> 4 & 64u),
                                    y | (w >> 3 & 16u) | (w >> 4 & 32u))
                            : uvec2(x | (w >> 2 & 32u) | (w >> 3 & 64u),
                                    y | (w >> 2 & 16u) | (w >> 3 & 32u) | (w >> 4 & 64u));
}

#endif
