// 64-bit integers as two words, the low one in x, since many devices have no such type.

uvec2 wide_product(uint a, uint b) {
    uvec2 product;
    umulExtended(a, b, product.y, product.x);
    return product;
}

// Not imulExtended, which lavapipe 22.3 gets wrong.
uvec2 wide_product(int a, int b) {
    uvec2 product = wide_product(uint(a), uint(b));
    return uvec2(product.x, product.y - uint((a >> 31 & b) + (b >> 31 & a)));
}

uvec2 wide_add(uvec2 a, uvec2 b) {
    uint carry, low = uaddCarry(a.x, b.x, carry);
    return uvec2(low, a.y + b.y + carry);
}

uvec2 wide_subtract(uvec2 a, uvec2 b) {
    uint borrow, low = usubBorrow(a.x, b.x, borrow);
    return uvec2(low, a.y - b.y - borrow);
}

bool wide_is_negative(uvec2 a) {
    return int(a.y) < 0;
}

uvec2 wide_negate_if(bool condition, uvec2 a) {
    return condition ? wide_subtract(uvec2(0u), a) : a;
}

// `a` times `b`, wrapping at 64 bits.
uvec2 wide_scale(uvec2 a, int b) {
    uvec2 product = wide_product(a.x, uint(b));
    return uvec2(product.x, product.y + a.y * uint(b) - (b < 0 ? a.x : 0u));
}
