// Set-up of attributes: planes that are a pure function of the position.

// How three vertex values give gradients: on each axis, the weights of the second and third
// value's differences from the first, over a divisor.
struct Basis {
    ivec2 x_weights, y_weights;
    Divisor x_divisor, y_divisor;
    // The vertex whose value holds at the anchor.
    int anchor_vertex;
    // From the anchor to the first pixel.
    ivec2 to_first;
};

Basis constant_basis() {
    const Divisor ONE = Divisor(1u, 1u << 31, 1u << 31, 0u);
    return Basis(ivec2(0), ivec2(0), ONE, ONE, 0, ivec2(0));
}

Basis triangle_basis(ivec2 p[3], int winding, uint twice_area, ivec2 first, out ivec2 anchor) {
    int vertex = 0;
    anchor = p[0];
    for (int i = 1; i < 3; i++) {
        if (p[i].y < anchor.y || (p[i].y == anchor.y && p[i].x < anchor.x)) {
            vertex = i;
            anchor = p[i];
        }
    }
    ivec2 b = (p[1] - p[0]) * winding, c = (p[2] - p[0]) * winding;
    Divisor divisor = make_divisor(twice_area);
    return Basis(ivec2(c.y, -b.y), ivec2(-c.x, b.x), divisor, divisor, vertex, 16 * first - anchor);
}

// Along the line from vertex `i` at `from` to the next vertex at `to`.
Basis line_basis(int i, ivec2 from, ivec2 to, ivec2 first) {
    bool x_major = is_x_major(to - from);
    int extent = major_first(to - from, x_major).x;
    ivec2 weights = (i == 0 ? ivec2(1, 0) : i == 1 ? ivec2(-1, 1) : ivec2(0, -1)) * sign(extent);
    Divisor divisor = make_divisor(uint(max(abs(extent), 1)));
    return Basis(x_major ? weights : ivec2(0), x_major ? ivec2(0) : weights, divisor, divisor, i,
                 16 * first - from);
}

// The second value lies across from the first, and the third below it.
Basis sprite_basis(ivec2 low, ivec2 high, ivec2 first) {
    uvec2 extent = uvec2(high - low);
    return Basis(ivec2(1, 0), ivec2(0, 1), make_divisor(extent.x), make_divisor(extent.y), 0,
                 16 * first - low);
}

uvec2 numerator(ivec3 values, ivec2 weights) {
    ivec2 differences = values.yz - values.x;
    return wide_add(wide_product(differences.x, weights.x), wide_product(differences.y, weights.y));
}

// The value at the first pixel and the two steps. `x_sign` is the sign of the x gradient if that
// falls short, and otherwise 0.
ivec3 plane(Basis basis, ivec3 values, uint fraction, out int x_sign) {
    ivec2 steps = ivec2(0);
    x_sign = 0;
    if (values.x != values.y || values.x != values.z) {
        uvec2 across = numerator(values, basis.x_weights);
        steps.x = gradient(across, basis.x_divisor, fraction);
        steps.y = gradient(numerator(values, basis.y_weights), basis.y_divisor, fraction);
        if (uint(steps.x) * basis.x_divisor.value != across.x << fraction)
            x_sign = wide_is_negative(across) ? -1 : 1;
    }
    int anchored = basis.anchor_vertex == 0   ? values.x
                   : basis.anchor_vertex == 1 ? values.y
                                              : values.z;
    ivec2 moved = steps * basis.to_first;
    return ivec3((anchored << fraction) + moved.x + moved.y, steps);
}

ivec3 plane(Basis basis, ivec3 values, uint fraction) {
    int x_sign;
    return plane(basis, values, fraction, x_sign);
}

ivec3 color_plane(Basis basis, ivec3 values) {
    return plane(basis, values, COLOR_FRACTION) + ivec3(COLOR_BIAS, 0, 0);
}

uvec2 z_gradient(uvec3 z, ivec2 weights, Divisor divisor) {
    uvec2 second = wide_subtract(uvec2(z.y, 0u), uvec2(z.x, 0u));
    uvec2 third = wide_subtract(uvec2(z.z, 0u), uvec2(z.x, 0u));
    uvec2 sum = wide_add(wide_scale(second, weights.x), wide_scale(third, weights.y));
    return divide(sum, divisor.reciprocal_below, divisor.exponent, Z_FRACTION);
}

// Z's plane, split into whole parts and fractions.
void z_plane(Basis basis, uvec3 z, out uvec3 whole, out uvec3 part) {
    uint anchored = basis.anchor_vertex == 0 ? z.x : basis.anchor_vertex == 1 ? z.y : z.z;
    uvec2 value = uvec2(anchored << Z_FRACTION | Z_BIAS, anchored >> (32u - Z_FRACTION));
    uvec2 x = uvec2(0u), y = uvec2(0u);
    if (z.x != z.y || z.x != z.z) {
        x = z_gradient(z, basis.x_weights, basis.x_divisor);
        y = z_gradient(z, basis.y_weights, basis.y_divisor);
        value = wide_add(
            value, wide_add(wide_scale(x, basis.to_first.x), wide_scale(y, basis.to_first.y)));
    }
    uvec3 low = uvec3(value.x, x.x, y.x);
    whole = low >> Z_FRACTION | uvec3(value.y, x.y, y.y) << (32u - Z_FRACTION);
    part = low & Z_FRACTION_MASK;
}
