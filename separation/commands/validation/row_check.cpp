#include "separation/commands/validation/row_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "common/error.hpp"

namespace mws {
namespace {

/// By default a whole production bundle is scored again, and 0.5% of a long batch.
constexpr std::uint64_t fewest_rescored = 5;
constexpr std::uint64_t rows_per_rescored = 200;

}  // namespace

std::string check_rows(SavedResults& saved, VectorSource& vectors, const Likelihood& likelihood,
                       std::optional<std::uint64_t> rescored, const ResultTolerance& allowed) {
    const std::uint64_t total = vectors.total().value();
    const std::uint64_t sample =
        std::min(total, rescored.value_or(std::max(fewest_rescored, total / rows_per_rescored)));
    const std::size_t components = likelihood.component_names().size();
    // A host must not be able to tell which rows will be looked at.
    std::random_device entropy;
    std::seed_seq seed{entropy(), entropy(), entropy(), entropy()};
    std::mt19937_64 random(seed);

    std::uint64_t wanted = sample;
    for (std::uint64_t row = 0; row < total; ++row, vectors.drop(1)) {
        const std::optional<Result> claimed = saved.next();
        if (!claimed) {
            throw InputError(fmt::format("it has {} results for {} vectors", row, total));
        }
        if (!claimed->integrals.empty() && claimed->integrals.size() != components) {
            throw InputError(fmt::format("vector {} has {} components, not {}", row + 1,
                                         claimed->integrals.size(), components));
        }
        if (random() % (total - row) < wanted) {
            --wanted;
            ResultDifferences differences;
            differences.add(*claimed, likelihood.evaluate(vectors.peek(1).front()));
            if (!differences.within(allowed)) {
                throw InputError(fmt::format("vector {} scores otherwise\n{}\n{}", row + 1,
                                             ResultDifferences::titles, differences.columns()));
            }
        }
    }
    if (saved.next()) {
        throw InputError(fmt::format("it has more results than the {} vectors", total));
    }
    return fmt::format("it has all {} results, and the {} that were scored again agree", total,
                       sample);
}

}  // namespace mws
