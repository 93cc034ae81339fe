// A table of parameters and an objective, joined.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/thread_pool.hpp"
#include "separation/model/parameter_table.hpp"
#include "separation/search/objective.hpp"

namespace mws {

/// The relative step of finite differences across jumps.
inline constexpr double jump_step = 0.02;

double bic_of(double log_likelihood, std::size_t free_values, std::size_t stars);

/// Thrown by a pulse to end a search with what it has.
struct Halted {};

/// Runs `work`, and says whether it got to its end.
template <class Work>
bool unless_halted(const Work& work) {
    try {
        work();
        return true;
    } catch (const Halted&) {
        return false;
    }
}

/// What a search has to work with.
struct SearchResources {
    ThreadPool& pool;
    /// How many vectors a call for values should hold.
    std::size_t batch = 1;
    /// How many vectors are worth scoring for each one that is polished.
    std::size_t draws = 16;
    /// Polishes in a round. It must not depend on the number of threads, or the result would.
    std::size_t width = 16;
};

class Problem {
public:
    /// Every free row needs finite bounds, and a fixed one gets its value as both.
    Problem(ParameterTable table, std::shared_ptr<const Objective> objective,
            const SearchResources& resources);

    [[nodiscard]] const ParameterTable& table() const { return table_; }
    [[nodiscard]] const SearchResources& resources() const { return resources_; }
    [[nodiscard]] const std::vector<std::size_t>& free_rows() const { return free_rows_; }
    [[nodiscard]] double log_scale() const { return objective_->log_scale(); }
    /// By row, Parameter::scale.
    [[nodiscard]] Vector scales(const Vector& vector) const;

    [[nodiscard]] Score gradient(const Vector& vector, Accuracy accuracy, const Pulse& pulse,
                                 const KeptPlan& last = {}) const;
    [[nodiscard]] std::vector<Score> values(std::span<const Vector> vectors, Accuracy accuracy,
                                            const Pulse& pulse) const;
    /// As Objective::objection, for a failed score too.
    [[nodiscard]] std::string objection(const Vector& vector, const Score& score,
                                        Admission admission, const Pulse& pulse) const;
    [[nodiscard]] const Objective& objective() const { return *objective_; }

private:
    ParameterTable table_;
    std::shared_ptr<const Objective> objective_;
    SearchResources resources_;
    std::vector<std::size_t> free_rows_;
};

}  // namespace mws
