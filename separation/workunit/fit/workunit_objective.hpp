// A workunit's likelihood as a search sees it: with no stream hidden in a cut.
#pragma once

#include <optional>
#include <vector>

#include "separation/model/parameter_table.hpp"
#include "separation/search/objective.hpp"
#include "separation/workunit/fit/stream_finder.hpp"

namespace mws {

/// A stream's visibility is the share of its integral that the cuts leave, over the background's.
/// As it falls to 0 the stream's normalisation becomes arbitrary, and stars at a cut's edge or
/// inside it gain without limit.
namespace visibility {
/// No step of a polish goes below this.
inline constexpr double wall = 0.1;
/// A global search drops an optimum below this, since the wall is all that holds it.
inline constexpr double kept = 0.2;
/// The report warns below this.
inline constexpr double doubtful = 0.5;
}  // namespace visibility

/// A score's value is search_likelihood, and its evidence the integrals.
class WorkunitObjective final : public Objective {
public:
    /// The table says which streams can move. The others may be as hidden as they are. `stars`
    /// must outlive the objective.
    WorkunitObjective(const Evaluator& evaluator, std::span<const Star> stars,
                      const ParameterTable& table);

    [[nodiscard]] double log_scale() const override;
    [[nodiscard]] Score gradient(const Vector& vector, Accuracy accuracy, const Pulse& pulse,
                                 const KeptPlan& last) const override;
    [[nodiscard]] std::vector<Score> values(std::span<const Vector> vectors, Accuracy accuracy,
                                            const Pulse& pulse) const override;
    [[nodiscard]] std::string objection(const Vector& vector, const Score& score,
                                        Admission admission, const Pulse& pulse) const override;

    [[nodiscard]] std::vector<Vector> information(const Vector& vector, const Score& score,
                                                  const Pulse& pulse) const override;

    [[nodiscard]] std::vector<Vector> suggestions(const Vector& vector, Random& random,
                                                  const Pulse& pulse) const override;

    /// The stream's mirror image in the plane of the stripe.
    [[nodiscard]] Vector twin(std::size_t component, std::span<const double> values) const override;

    /// By stream. The integrals are the vector's.
    [[nodiscard]] std::vector<double> visibilities(const Vector& vector, const Vector& integrals,
                                                   const Pulse& pulse) const;

private:
    [[nodiscard]] double tolerance_of(Accuracy accuracy) const;

    Evaluator evaluator_;
    /// Without the cuts, and with one star, for its integrals. Empty if there are no cuts.
    std::optional<Evaluator> uncut_;
    StreamFinder finder_;
    /// By stream.
    std::vector<bool> movable_;
};

}  // namespace mws
