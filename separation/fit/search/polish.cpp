#include "separation/fit/search/polish.hpp"

#include <nlopt.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <memory>
#include <new>
#include <utility>

#include "separation/fit/search/symmetry.hpp"

namespace mws {
namespace {

/// Progress is judged over this many evaluations.
constexpr std::size_t gain_window = 10;
/// A polish is given up if it would need more such windows at its present pace.
constexpr double windows_of_hope = 4;
/// Correlated values move further than their scales. Three times this overshoots.
constexpr double step_stretch = 2;
/// What a refused vector costs, in natural log-likelihood below the best. It shortens the step.
constexpr double refusal_penalty = 100;

/// One run of the optimiser, which minimises -log-likelihood over the free values. Its coordinates
/// are warped, 0 at the start, and in units of scales.
class Climb {
public:
    Climb(const Problem& problem, Vector start, const PolishGoal& goal, const Pulse& pulse)
        : problem_(problem), goal_(goal), pulse_(pulse), start_(std::move(start)) {
        const Vector steps = problem.scales(start_);
        for (const std::size_t index : problem.free_rows()) {
            const Warp warp = problem.table()[index].warp;
            axes_.push_back({index, warp, warp.coordinate(start_[index]),
                             step_stretch * steps[index] / warp.slope(start_[index])});
        }
    }

    Polished run() {
        const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> owner(
            nlopt_create(NLOPT_LD_SLSQP, axes_.size()), nlopt_destroy);
        optimiser_ = owner.get();
        if (optimiser_ == nullptr) {
            throw std::bad_alloc();
        }
        for (std::size_t at = 0; at < axes_.size(); ++at) {
            const Parameter& row = problem_.table()[axes_[at].index];
            if (!row.wraps) {
                nlopt_set_lower_bound(optimiser_, at, axes_[at].position(row.bound.min));
                nlopt_set_upper_bound(optimiser_, at, axes_[at].position(row.bound.max));
            }
        }
        nlopt_set_min_objective(optimiser_, callback, this);
        // Whatever it returns, even a failed line search, the best vector seen is the outcome.
        Vector position(axes_.size(), 0);
        double cost = 0;
        nlopt_optimize(optimiser_, position.data(), &cost);
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        return outcome_;
    }

private:
    struct Axis {
        std::size_t index;
        Warp warp;
        double origin;
        double unit;

        [[nodiscard]] double position(double value) const {
            return (warp.coordinate(value) - origin) / unit;
        }
    };

    /// No exception may pass through NLopt's C code.
    static double callback(unsigned /*size*/, const double* position, double* slopes, void* self) {
        Climb& climb = *static_cast<Climb*>(self);
        try {
            if (!climb.finished()) {
                return climb.cost_at(position, slopes);
            }
        } catch (const Halted&) {
            // The outcome so far stands.
        } catch (...) {
            climb.failure_ = std::current_exception();
        }
        nlopt_force_stop(climb.optimiser_);
        return climb.refuse(slopes);
    }

    [[nodiscard]] bool finished() const {
        if (outcome_.evaluations >= goal_.max_evaluations ||
            (outcome_.evaluations > 0 && !outcome_.best.usable())) {
            return true;
        }
        if (bests_.size() <= gain_window) {
            return false;
        }
        const double gain = bests_.back() - bests_[bests_.size() - 1 - gain_window];
        return gain * problem_.log_scale() < goal_.least_gain ||
               bests_.back() + windows_of_hope * gain < goal_.worthwhile;
    }

    [[nodiscard]] Vector vector_at(const double* position) const {
        Vector vector = start_;
        for (const Axis& axis : axes_) {
            const Parameter& row = problem_.table()[axis.index];
            const double value = axis.warp.value(axis.origin + axis.unit * *position++);
            vector[axis.index] =
                row.wraps ? value : std::clamp(value, row.bound.min, row.bound.max);
        }
        return vector;
    }

    double refuse(double* slopes) const {
        if (slopes != nullptr) {
            std::fill_n(slopes, axes_.size(), 0);
        }
        return cost_of(outcome_.best.search_likelihood) + refusal_penalty;
    }

    [[nodiscard]] double cost_of(double search_likelihood) const {
        return -problem_.log_scale() * search_likelihood;
    }

    double cost_at(const double* position, double* slopes) {
        // The line search asks again for the slopes at the point that it accepts.
        if (Vector vector = vector_at(position); vector != last_vector_) {
            last_vector_ = std::move(vector);
            evaluate();
        } else {
            bests_.push_back(outcome_.best.search_likelihood);
        }
        if (!last_admitted_) {
            return refuse(slopes);
        }
        for (std::size_t at = 0; slopes != nullptr && at < axes_.size(); ++at) {
            const Axis& axis = axes_[at];
            slopes[at] = cost_of(last_.derivatives[axis.index]) *
                         axis.warp.slope(last_vector_[axis.index]) * axis.unit;
        }
        return cost_of(last_.value);
    }

    void evaluate() {
        last_ = problem_.gradient(last_vector_, goal_.accuracy, pulse_);
        last_admitted_ = problem_.objection(last_vector_, last_, Admission::step, pulse_).empty();
        if (last_admitted_ && last_.value > outcome_.best.search_likelihood) {
            outcome_.best = {with_canonical_axes(last_vector_, problem_.table()), last_.value};
            outcome_.score = last_;
        }
        ++outcome_.evaluations;
        bests_.push_back(outcome_.best.search_likelihood);
    }

    const Problem& problem_;
    const PolishGoal& goal_;
    const Pulse& pulse_;
    Vector start_;
    std::vector<Axis> axes_;
    nlopt_opt optimiser_ = nullptr;

    Vector last_vector_;
    Score last_;
    bool last_admitted_ = false;
    /// The best search_likelihood after each of the optimiser's requests.
    std::vector<double> bests_;
    Polished outcome_;
    std::exception_ptr failure_;
};

}  // namespace

Polished polish(const Problem& problem, const Vector& start, const PolishGoal& goal,
                const Pulse& pulse) {
    return Climb(problem, start, goal, pulse).run();
}

}  // namespace mws
