// The changes to a survey's components that are worth a trial.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "separation/likelihood/survey/evaluator.hpp"
#include "separation/search/shapes.hpp"

namespace mws::survey {

struct Change {
    enum class Type {
        new_track,
        new_blob,
        extension,
        merger,
        other_kind,
        long_cloud_as_track,
        removal,
        in_place_of_clumps
    };

    Type type;
    /// The names of the components that go, and what comes in their place.
    std::vector<std::string> removed;
    std::optional<Component> added;
    /// Where it acts.
    Course course;
    /// Its type, place and size, by which a later round knows that it has been tried.
    Vector mark;
    /// For a new component, what its peak promises in ln L.
    double promise = 0;
    /// The tracer whose clumps go, to be chosen anew.
    std::optional<std::string> without_clumps;

    [[nodiscard]] bool is_new() const { return removed.empty(); }
    /// Whether the two would contend for a component, or for stars.
    [[nodiscard]] bool contends_with(const Change& other) const;
    /// What later rounds should know of a trial with that merit.
    [[nodiscard]] Vector mark_after(double merit) const;
    /// The new component gets a name that neither the model nor `start` has.
    [[nodiscard]] Survey applied_to(Survey model, const Survey& start) const;
};

/// For one model, at its optimum. Only the components after the first `given` may change.
class Proposer {
public:
    /// `expected` has each component's stars. The others must outlive it. Changes whose marks are
    /// among `tried` are not proposed.
    Proposer(const Evaluator& evaluator, Vector expected, std::size_t given,
             const std::deque<FineGrid>& grids, const std::vector<Vector>& tried);

    /// Components on the highest peaks of the residuals, and on those of the clumps.
    [[nodiscard]] std::vector<Change> additions(double least_promise, Random random) const;
    /// That change, with the track that its trial gave extended at both ends.
    [[nodiscard]] Change lengthened(Change change, const Component& track) const;
    /// Longer tracks, and one track in place of two streams.
    [[nodiscard]] std::vector<Change> growths() const;
    [[nodiscard]] std::vector<Change> other_kinds() const;
    [[nodiscard]] std::vector<Change> removals() const;

private:
    /// Up to so many more.
    void add_peaks(const std::deque<ResidualMap>& maps, std::size_t count, double least_promise,
                   Random random, std::vector<Change>& list) const;
    [[nodiscard]] bool was_tried(const Vector& mark) const;
    [[nodiscard]] bool better_ones_failed(const Change& change) const;
    /// Gives the new component ratios, and so many stars of that tracer, or of all. Adds the change
    /// to the list unless it cannot be scored.
    void offer(Change change, double stars, const Population* population,
               std::vector<Change>& list) const;
    /// The same with the stars and the ratios of those that it replaces, unless it was tried.
    void offer_in_place(Change::Type type, std::vector<std::size_t> removed, const Course& course,
                        Component added, const Vector& mark, std::vector<Change>& list) const;

    const Evaluator& evaluator_;
    std::size_t given_;
    const std::vector<Vector>& tried_;
    /// By tracer. The second has those that have clumps, without them.
    std::deque<ResidualMap> maps_;
    std::deque<ResidualMap> smooth_maps_;
    Fineness finest_;
    /// Their long tails are too dear for stars that need the lattice.
    bool satellites_ = true;
    Vector expected_;
};

}  // namespace mws::survey
