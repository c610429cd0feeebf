// The texture unit's level of detail.

// 16 LOD, from Q in quarter units.
int level_of_detail(uint lod, int q, uint exponent) {
    if (!lod_from_q(lod)) return lod_k(lod);
    q = usable_q(q);
    int top = findMSB(q);
    uint mantissa = uint(q) << (31 - top) >> 24 & 127u, l = lod_l(lod);
    uint logarithm = list[LOG2_AT + mantissa / 4u] >> (mantissa % 4u * 8u) & 255u;
    return lod_k(lod) - ((top + int(exponent) - 143) << (4u + l))
           - int(((logarithm << l) + 4u) >> 3);
}
