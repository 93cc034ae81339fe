#include <nlopt.h>

#include <exception>
#include <memory>
#include <new>

#include "separation/search/ascent.hpp"

namespace mws {
namespace {

/// Progress is judged over this many of its requests.
constexpr std::size_t slsqp_window = 10;
/// What a refused vector costs, in natural log-likelihood below the best. It shortens the step.
constexpr double refusal_penalty = 100;

struct Minimisation {
    Ascent& ascent;
    nlopt_opt optimiser;
    std::exception_ptr failure;
};

/// No exception may pass through NLopt's C code.
double cost_at(unsigned size, const double* position, double* slopes, void* data) {
    auto& [ascent, optimiser, failure] = *static_cast<Minimisation*>(data);
    Eigen::Map<Eigen::VectorXd> wanted(slopes, slopes == nullptr ? 0 : size);
    try {
        if (ascent.finished(slsqp_window)) {
            nlopt_force_stop(optimiser);
        } else if (const auto& point = ascent.visit(Eigen::VectorXd::Map(position, size))) {
            wanted = -point->slopes.head(wanted.size());
            return -point->height;
        }
    } catch (...) {
        failure = std::current_exception();
        nlopt_force_stop(optimiser);
    }
    wanted.setZero();
    return refusal_penalty - ascent.height_of(ascent.outcome().best.search_likelihood);
}

}  // namespace

void ascend_by_slsqp(Ascent& ascent) {
    Vector position(ascent.lowest().size(), 0);
    const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> optimiser(
        nlopt_create(NLOPT_LD_SLSQP, position.size()), nlopt_destroy);
    if (!optimiser) {
        throw std::bad_alloc();
    }
    Minimisation minimisation{ascent, optimiser.get(), {}};
    nlopt_set_lower_bounds(optimiser.get(), ascent.lowest().data());
    nlopt_set_upper_bounds(optimiser.get(), ascent.highest().data());
    nlopt_set_min_objective(optimiser.get(), cost_at, &minimisation);
    // Whatever it returns, even a failed line search, the best vector seen is the outcome.
    double cost = 0;
    nlopt_optimize(optimiser.get(), position.data(), &cost);
    if (minimisation.failure) {
        std::rethrow_exception(minimisation.failure);
    }
}

}  // namespace mws
