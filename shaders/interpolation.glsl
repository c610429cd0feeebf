// The number formats of docs/number-formats.md.

#include "wide.glsl"

const uint COLOR_FRACTION = 22u;
const int COLOR_BIAS = 1 << 14;
const uint Z_FRACTION = 22u;
const uint Z_FRACTION_MASK = (1u << Z_FRACTION) - 1u;
const uint Z_BIAS = 1u << 17;
const uint UV_FRACTION = 17u;
const uint STQ_FRACTION = 15u;

struct Divisor {
    uint value;
    // 2^62 over the value shifted up to bit 31, rounded down and up.
    uint reciprocal_below, reciprocal_above;
    uint exponent;
};

Divisor make_divisor(uint value) {
    uint exponent = uint(findMSB(value)), normal = value << (31u - exponent);
    // Floats estimate 2^62 / normal, and the integer remainder corrects it twice.
    const uvec2 DIVIDEND = uvec2(0u, 1u << 30);
    float inverse = 1.0 / float(normal);
    uint quotient = uint(inverse * 4611686018427387904.0);
    uvec2 rest = wide_subtract(DIVIDEND, wide_product(quotient, normal));
    quotient += uint(int(floor((float(int(rest.y)) * 4294967296.0 + float(rest.x)) * inverse)));
    rest = wide_subtract(DIVIDEND, wide_product(quotient, normal));
    quotient += wide_is_negative(rest) ? ~0u : rest.y != 0u || rest.x >= normal ? 1u : 0u;
    return Divisor(value, quotient, normal == 0x80000000u ? quotient : quotient + 1u, exponent);
}

// `numerator / divisor` with `fraction` bits, of which there are 8 to 22.
uvec2 divide(uvec2 numerator, uint reciprocal, uint exponent, uint fraction) {
    bool negative = wide_is_negative(numerator);
    uvec2 magnitude = wide_negate_if(negative, numerator);
    uvec2 low = wide_product(magnitude.x, reciprocal);
    uvec3 product = uvec3(low.x, wide_add(wide_product(magnitude.y, reciprocal), uvec2(low.y, 0u)));
    uint shift = exponent + 31u - fraction;
    if (shift >= 32u) product = uvec3(product.yz, 0u);
    shift &= 31u;
    return wide_negate_if(negative, product.xy >> shift | product.yz << 1 << (31u - shift));
}

int gradient(uvec2 numerator, Divisor divisor, uint fraction) {
    return int(divide(numerator, divisor.reciprocal_above, divisor.exponent, fraction).x);
}

uint largest_exponent(uvec3 floats) {
    uvec3 exponents = floats >> 23 & 255u;
    return max(exponents.x, max(exponents.y, exponents.z));
}

// One of S, T and Q as a multiple of the unit, which lies 14 below the exponent `largest`.
int quantise(uint bits, uint q, uint largest) {
    uint exponent = bits >> 23 & 255u;
    int magnitude = exponent == 0u ? 0 : int((bits >> 8 & 0x7FFFu) | 0x8000u);
    return (int(bits ^ q) < 0 ? -magnitude : magnitude) >> min(largest - exponent + 1u, 31u);
}

int usable_q(int q) {
    return q <= 0 ? 2 : q;
}

// `st / q` in sixteenths of a texel, scaled by 2^size, which is at most 2^27.
ivec2 project(ivec2 st, int q, uvec2 size) {
    q = usable_q(q);
    ivec2 magnitude = abs(st);
    vec2 scale = uintBitsToFloat((size + 131u) << 23);
    // The estimate is within one of the quotient, and the integer remainder settles which.
    ivec2 quotient = ivec2(min(vec2(magnitude) * scale * (1.0 / float(q)), 32770.0));
    ivec2 rest = (magnitude << (size + 4u)) - quotient * q;
    quotient += ivec2(greaterThanEqual(rest, ivec2(q))) + (rest >> 31);
    return clamp(mix(quotient, -quotient, lessThan(st, ivec2(0))), -0x8000, 0x7FFF);
}
