// Elementary functions, good to a few units in the last place, and sums in a fixed order.
// Drivers' own functions spend about twice the operations, on cases that do not arise here.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#else
#pragma OPENCL EXTENSION cl_amd_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT OFF

/// The raised_ functions return 2^200 times their value, so their sums must be multiplied by this.
/// Their arguments then need only be clamped, since the value at the clamp underflows to 0 here.
#define LOWERED 0x1p-200
/// Adding it rounds a number to a whole one. The low word of the sum is that plus 200.
#define ROUNDER (0x1.8p52 + 200)

/// The word with the sign, the exponent and 20 bits of the fraction.
uint high_word(double x) { return (uint)(as_ulong(x) >> 32); }
uint low_word(double x) { return (uint)as_ulong(x); }
double from_words(uint high, uint low) { return as_double(((ulong)high << 32) | low); }

/// 2^(n + f), where rounded = n + ROUNDER and |f| <= 1/2.
double raised_from_parts(double rounded, double f) {
    // Interpolates 2^f at the Chebyshev points, to 3.2e-16.
    double p = 7.072585949269224e-09;
    p = fma(p, f, 1.0208690299958306e-07);
    p = fma(p, f, 1.321544258792169e-06);
    p = fma(p, f, 1.5252657260200837e-05);
    p = fma(p, f, 0.0001540353044173605);
    p = fma(p, f, 0.0013333558230164974);
    p = fma(p, f, 0.009618129107606888);
    p = fma(p, f, 0.05550410866444772);
    p = fma(p, f, 0.24022650695910097);
    p = fma(p, f, 0.69314718055995);
    p = fma(p, f, 1.0);
    return from_words(high_word(p) + (low_word(rounded) << 20), low_word(p));
}

/// 2^y, for y < 800.
double raised_exp2(double y) {
    const double clamped = from_words(min(high_word(y), high_word(-1200.0)), low_word(y));
    const double rounded = clamped + ROUNDER;
    return raised_from_parts(rounded, clamped + (ROUNDER - rounded));
}

/// 2^-(x^2).
double raised_bell(double x) {
    // High words are ordered as floats are, and those have an absolute value for free.
    const float high = fmin(fabs(as_float(high_word(x))), as_float(high_word(34.5)));
    const double clamped = from_words(as_uint(high), low_word(x));
    const double rounded = fma(-clamped, clamped, ROUNDER);
    return raised_from_parts(rounded, fma(-clamped, clamped, ROUNDER - rounded));
}

// Estimates of 1 / sqrt(x) and 1 / x, to 19 bits over the whole range of normal doubles.

#ifdef __NV_CL_C_VERSION

double inverse_root_estimate(double x) {
    double estimate;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
    return estimate;
}

double inverse_estimate(double x) {
    double estimate;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
    return estimate;
}

#else

// The fraction goes through single precision, and the exponent through integers.

double inverse_root_estimate(double x) {
    const uint high = high_word(x);
    const float from_half_to_2 = as_float(((high << 3) & 0x00ffffffU) | 0x3f000000U);
    const uint estimate = as_uint(native_rsqrt(from_half_to_2)) >> 3;
    return from_words(estimate + 0x57f00000U - ((high >> 1) & 0x3ff00000U), 0);
}

double inverse_estimate(double x) {
    const uint high = high_word(x);
    const float from_1_to_2 = as_float(((high << 3) & 0x007fffffU) | 0x3f800000U);
    const uint estimate = as_uint(native_recip(from_1_to_2)) >> 3;
    return from_words(estimate + 0x77f00000U - (high & 0xfff00000U), 0);
}

#endif

// One step of third order triples an estimate's bits. Neither function takes 0.

double root(double x) {
    const double estimate = inverse_root_estimate(x);
    const double rough = x * estimate;
    const double error = fma(-rough, estimate, 1.0);
    return fma(rough * error, fma(error, 0.375, 0.5), rough);
}

double inverse(double x) {
    const double estimate = inverse_estimate(x);
    const double error = fma(-x, estimate, 1.0);
    return fma(estimate, fma(error, error, error), estimate);
}
