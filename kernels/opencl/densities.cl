// The densities along a ray, the points sun + r * step. The host defines SUN_DISTANCE, and the
// disk's decays in powers of 2 as RADIAL_DECAY and VERTICAL_DECAY.

typedef struct Triple Triple;
typedef struct DensityRecord Density;

Triple triple(double x, double y, double z) {
    const Triple made = {x, y, z};
    return made;
}

double inner_product(Triple a, Triple b) { return fma(a.x, b.x, fma(a.y, b.y, a.z * b.z)); }

/// Keeps squared lengths off 0, for root().
#define NEAR_ZERO 1e-200

/// A squared length along a ray, as (slope r + intercept)^2 + least. Unlike the expanded
/// quadratic, this does not cancel near the closest approach.
typedef struct {
    double slope;
    double intercept;
    double least;
} Approach;

/// The squared length of (x, y, 0) + r * step.
Approach approach(double x, double y, Triple step) {
    const double speed_squared = inner_product(step, step);
    const double start_squared = fma(x, x, y * y);
    const double speed = root(speed_squared);
    const double per_speed = inverse(speed);
    const double miss = fma(x, step.y, -y * step.x) * per_speed;
    const double rise = step.z * per_speed;
    const Approach moving = {speed, fma(x, step.x, y * step.y) * per_speed,
                             fma(miss, miss, fma(start_squared * rise, rise, NEAR_ZERO))};
    const Approach parallel = {0, 0, start_squared + NEAR_ZERO};
    if (speed_squared < NEAR_ZERO) {
        return parallel;
    }
    return moving;
}

double along(Approach line, double r) { return fma(line.slope, r, line.intercept); }

double length_squared(Approach line, double r) {
    const double x = along(line, r);
    return fma(x, x, line.least);
}

/// The stream's density along the ray is 2^-length_squared.
Approach stream_approach(global const Density* stream, Triple step) {
    return approach(
        stream->sun_x, stream->sun_y,
        triple(inner_product(stream->across_x, step), inner_product(stream->across_y, step), 0));
}

/// The halo's flattened radius s along the ray.
Approach halo_approach(global const Density* background, Triple step) {
    return approach(-SUN_DISTANCE, 0, triple(step.x, step.y, step.z * background->inverse_q));
}

double hernquist(double s_squared, double r0) {
    const double s = root(s_squared);
    const double outer = s + r0;
    return inverse(outer * outer * fma(s, r0, s_squared));
}

/// The profiles with exponents of the user's choice.
double power_halo(global const Density* background, double s_squared) {
    const double s = root(s_squared);
    const double inner = background->inner;
    if (background->kind == kind_broken_power_law) {
        return exp2((s < background->r0 ? inner : background->outer) * log2(SUN_DISTANCE / s));
    }
    const double core = s + background->r0;
    const double size = exp2(-inner * log2(s) - (3 - inner + background->outer) * log2(fabs(core)));
    return core < 0 ? background->sign_inside_pole * size : size;
}

typedef struct {
    Approach radial;
    double vertical;
} DiskRay;

DiskRay disk_ray(Triple step) {
    const DiskRay ray = {approach(-SUN_DISTANCE * RADIAL_DECAY, 0,
                                  triple(step.x * RADIAL_DECAY, step.y * RADIAL_DECAY, 0)),
                         fabs(step.z) * VERTICAL_DECAY};
    return ray;
}

/// The disk is 2 to this power.
double disk_exponent(DiskRay ray, double r) {
    return fma(-ray.vertical, r, -root(length_squared(ray.radial, r)));
}
