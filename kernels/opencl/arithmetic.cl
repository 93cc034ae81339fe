// Elementary functions, good to a few units in the last place, and sums in a fixed order.
// Drivers' own functions spend about twice the operations, on cases that do not arise here.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#else
#pragma OPENCL EXTENSION cl_amd_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT OFF

/// Adding it rounds a number to a whole one, which is then the low word of the sum.
#define ROUNDER 0x1.8p52

/// The word with the sign, the exponent and 20 bits of the fraction.
uint high_word(double x) { return (uint)(as_ulong(x) >> 32); }
uint low_word(double x) { return (uint)as_ulong(x); }
double from_words(uint high, uint low) { return as_double(((ulong)high << 32) | low); }

/// 2^(n + f), where rounded = n + ROUNDER, n < 1024 and |f| <= 1/2. It is 0 below 2^-1021.
double exp2_of_parts(double rounded, double f) {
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
    const double scaled = from_words(high_word(p) + (low_word(rounded) << 20), low_word(p));
    return as_long(rounded) > as_long(ROUNDER - 1022) ? scaled : 0.0;
}

/// For y < 1023.
double power_of_2(double y) {
    const double rounded = y + ROUNDER;
    return exp2_of_parts(rounded, y + (ROUNDER - rounded));
}

/// 2^-(x^2).
double bell(double x) {
    const double rounded = fma(-x, x, ROUNDER);
    return exp2_of_parts(rounded, fma(-x, x, ROUNDER - rounded));
}

// The two estimates take the fraction through single precision and treat the exponent as an
// integer. So they are good to 19 bits over the whole range of doubles, and need no conversions.

/// Of 1 / sqrt(x), for x >= 0. It is finite at 0.
double inverse_root_estimate(double x) {
    const uint high = high_word(x);
    const float from_half_to_2 = as_float(((high << 3) & 0x00ffffffU) | 0x3f000000U);
    const uint estimate = as_uint(native_rsqrt(from_half_to_2)) >> 3;
    return from_words(estimate + 0x57f00000U - ((high >> 1) & 0x3ff00000U), 0);
}

/// Of 1 / x.
double inverse_estimate(double x) {
    const uint high = high_word(x);
    const float from_1_to_2 = as_float(((high << 3) & 0x007fffffU) | 0x3f800000U);
    const uint estimate = as_uint(native_recip(from_1_to_2)) >> 3;
    return from_words(estimate + 0x77f00000U - (high & 0xfff00000U), 0);
}

// One step of third order triples an estimate's bits.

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
