// How many nodes a Gauss rule needs.
//
// Take an interval and the ellipse with its ends as foci and semi-axes of cosh(tau) and sinh(tau)
// half-lengths. If a function is analytic inside it and at most M there, then an n-point Gauss rule
// of any measure on the interval is off by no more than about M exp(-2 n tau) times the total
// weight. So an error that is `nats` e-folds below the function's largest value on the interval
// takes (nats + growth) / (2 tau) nodes, where growth is the logarithm of M over that value.
#pragma once

namespace mws::kernels {

struct Ellipse {
    double tau;
    double sinh;
    double cosh;
};

/// Trial ellipses, from thin to wide. The best of these few is within 3% of the best of all.
inline constexpr Ellipse ellipses[] = {
    {0.5, 0.5211, 1.1277},  {0.75, 0.8224, 1.2947}, {1.0, 1.1753, 1.5431},
    {1.25, 1.6020, 1.8885}, {1.5, 2.1293, 2.3525},  {1.9, 3.2682, 3.4178},
    {2.4, 5.4663, 5.5570},  {3.1, 11.077, 11.122},  {4.2, 33.336, 33.351}};

/// The nodes for exp(-x^2 / 2) where |x| is at least `gap`, given how far the ellipse takes x in
/// the real and in the imaginary direction.
template <class Real>
[[gnu::always_inline]] inline Real gaussian_order(const Ellipse& ellipse, Real nats, Real gap,
                                                  Real real_reach, Real imaginary_reach) {
    const Real growth = gap * real_reach + 0.5 * imaginary_reach * imaginary_reach;
    return (nats + growth) * (0.5 / ellipse.tau);
}

}  // namespace mws::kernels
