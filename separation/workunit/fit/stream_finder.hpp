// Streams for a stripe's search to try, where the stars show something that a model lacks.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "common/lazy.hpp"
#include "separation/likelihood/evaluator.hpp"
#include "separation/likelihood/survey/evaluator.hpp"
#include "separation/search/residual_map.hpp"

namespace mws {

void point_along(Stream& stream, Vec3 axis);

/// Its answers follow from their arguments alone. Threads may use it at once.
class StreamFinder {
public:
    /// The stars must outlive it.
    StreamFinder(Evaluator evaluator, std::span<const Star> stars)
        : evaluator_(std::move(evaluator)), stars_(stars) {}

    /// One stream, with one or more axes; none if the model has no form as a survey.
    [[nodiscard]] std::vector<Stream> suggestions(const Vector& vector, Random& random,
                                                  const Pulse& pulse) const;

private:
    using Peaks = std::vector<survey::Peak>;
    struct Maps {
        Maps(const survey::Evaluator& own, std::span<const Star> stars,
             std::shared_ptr<kernels::CpuBackend> cpu);

        survey::Evaluator stripe;
        survey::FineGrid coarse;
        survey::FineGrid fine;
        /// The thinnest features, which are the same whatever the broad streams are.
        Peaks streaks;
        /// The directions of the stars inside cuts. They count in the likelihood, but no map has
        /// them.
        std::vector<Vec3> strays;
    };

    [[nodiscard]] const Maps& maps(const Pulse& pulse) const;
    [[nodiscard]] Peaks residual_peaks(const Vector& vector, const Pulse& pulse) const;
    /// A round one of about a cut's size, over the magnitudes at which most of the stars are.
    [[nodiscard]] static survey::Peak peak_on_a_stray(const Maps& own, Random& random);
    /// It lies in the stripe's plane, and has no axis yet.
    [[nodiscard]] Stream stream_on(const survey::Peak& peak, double stars) const;
    [[nodiscard]] Stream through_streak(const survey::Peak& peak, Random& random) const;

    Evaluator evaluator_;
    std::span<const Star> stars_;
    Lazy<std::unique_ptr<const Maps>> maps_;
    /// A search asks about the same few optima round after round.
    mutable std::map<Vector, Peaks> known_peaks_;
    mutable std::mutex mutex_;
};

}  // namespace mws
