#include "separation/commands/validation/saved_results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

namespace mws {
namespace {

bool same_outcome(double one, double other) {
    return std::abs(one - other) <= 1e-7 * std::max(1.0, std::abs(one)) ||
           (!std::isfinite(one) && !std::isfinite(other));
}

/// A vector with such a component gets failed_likelihood.
bool has_impossible_components(const Result& result) {
    const auto finite = [](double value) { return std::isfinite(value); };
    return result.search_likelihood != failed_likelihood &&
           !(std::ranges::all_of(result.integrals, finite) &&
             std::ranges::all_of(result.likelihoods, finite));
}

/// Each `<name>body</name>`. A task that was restarted may have printed its tags twice.
class SavedTags {
public:
    SavedTags(std::string file, std::string_view text) : file_(std::move(file)) {
        for (std::size_t open = text.find('<'); open != std::string_view::npos;) {
            const std::size_t next = text.find('<', open + 1);
            const std::string_view element = text.substr(open + 1, next - open - 1);
            const std::size_t name_end = element.find('>');
            const std::string_view name = element.substr(0, name_end);
            if (next != std::string_view::npos && name_end != std::string_view::npos &&
                text.substr(next).starts_with(fmt::format("</{}>", name))) {
                bodies_.emplace(name, element.substr(name_end + 1));
            }
            open = next;
        }
    }

    /// Nothing if the tag is absent. Those of the first vector carry no index.
    [[nodiscard]] std::optional<std::vector<double>> values(std::string name,
                                                            std::size_t index) const {
        name += index > 0 ? std::to_string(index) : "";
        std::optional<std::vector<double>> first;
        for (auto [body, end] = bodies_.equal_range(name); body != end; ++body) {
            Fields fields;
            split_fields(body->second, fields);
            std::vector<double> numbers;
            for (const std::string_view field : fields) {
                if (!parse_number(field, numbers.emplace_back())) {
                    refuse(fmt::format("{} holds {}, which is not a number", name, excerpt(field)));
                }
            }
            first = first.value_or(numbers);
            if (!std::ranges::equal(*first, numbers, same_outcome)) {
                refuse(fmt::format("it holds several runs, which differ in {}", name));
            }
        }
        return first;
    }

    /// The background's value, then the streams'; empty unless both tags are there.
    [[nodiscard]] std::vector<double> components(const char* background, const char* streams,
                                                 std::size_t index) const {
        auto all = values(background, index);
        const auto rest = values(streams, index);
        if (!all || !rest) {
            return {};
        }
        all->insert(all->end(), rest->begin(), rest->end());
        return *all;
    }

    [[noreturn]] void refuse(std::string_view cause) const { refuse_input(file_, 0, cause); }

private:
    std::string file_;
    std::multimap<std::string_view, std::string_view> bodies_;
};

std::vector<Result> tagged_results(const SavedTags& tags) {
    std::vector<Result> results;
    while (const auto search = tags.values("search_likelihood", results.size())) {
        const std::size_t index = results.size();
        if (search->size() != 1 || !std::isfinite(search->front())) {
            tags.refuse(fmt::format("vector {} has no finite search_likelihood", index + 1));
        }
        results.push_back(
            {search->front(), tags.components("background_integral", "stream_integral", index),
             tags.components("background_likelihood", "stream_only_likelihood", index)});
        if (has_impossible_components(results.back())) {
            tags.refuse(
                fmt::format("vector {} has a search_likelihood, but a component that is not finite",
                            index + 1));
        }
    }
    if (results.empty()) {
        tags.refuse("is not a results file, and has no search_likelihood tag");
    }
    const auto promised = tags.values("number_WUs", 0);
    if (promised && *promised != std::vector{static_cast<double>(results.size())}) {
        tags.refuse(fmt::format("number_WUs disagrees with the {} results", results.size()));
    }
    return results;
}

}  // namespace

SavedResults::SavedResults(const std::filesystem::path& path) {
    constexpr std::size_t most_stderr = std::size_t{16} << 20;
    constexpr std::string_view results_title = "# milkyway_separation results ";
    RowReader& rows = rows_.emplace(path);
    bool more = rows.next_line();
    if (more && rows.text().starts_with(results_title)) {
        if (const auto format = trimmed(rows.text().substr(results_title.size())); format != "1") {
            rows.refuse(
                fmt::format("results format {} is unknown to this version", excerpt(format)));
        }
        Fields titles;
        split_fields(rows.next_line() && rows.text().starts_with('#') ? rows.text().substr(1) : "",
                     titles);
        columns_ = titles.size();
        if (columns_ < 3 || columns_ % 2 == 0) {
            rows.refuse("expected the titles of the columns");
        }
        return;
    }
    std::string text;
    for (; more; more = rows.next_line()) {
        text.append(rows.text()).push_back(' ');
        if (text.size() > most_stderr) {
            rows.refuse(fmt::format("the text is over the limit of {} bytes", most_stderr));
        }
    }
    tagged_ = tagged_results(SavedTags(rows.name(), text));
    rows_.reset();
}

Result SavedResults::row_result() const {
    if (rows_->fields().size() != columns_) {
        rows_->refuse(
            fmt::format("the row has {} values, not {}", rows_->fields().size(), columns_));
    }
    if (!rows_->line_ended()) {
        rows_->refuse("the file ends within this row");
    }
    Result result{rows_->number(0, "search_likelihood")};
    if (!std::isfinite(result.search_likelihood)) {
        rows_->refuse("search_likelihood is not finite");
    }
    const std::size_t components = columns_ / 2;
    for (std::size_t column = 1; column <= components; ++column) {
        result.integrals.push_back(rows_->number(column, "an integral"));
        result.likelihoods.push_back(rows_->number(components + column, "a likelihood"));
    }
    if (has_impossible_components(result)) {
        rows_->refuse("the row has a search_likelihood, but a component that is not finite");
    }
    return result;
}

std::optional<Result> SavedResults::next() {
    if (!rows_) {
        return taken_ < tagged_.size() ? std::optional(tagged_[taken_++]) : std::nullopt;
    }
    if (rows_->next_row()) {
        ++taken_;
        return row_result();
    }
    if (taken_ == 0) {
        rows_->refuse("the file has no results");
    }
    return {};
}

FitReport read_fit_report(const std::filesystem::path& path) {
    // Over the report of a survey with the most values allowed.
    constexpr std::size_t most_bytes = std::size_t{64} << 20;
    std::string text;
    for (RowReader reader(path); reader.next_line();) {
        text.append(reader.text()).push_back('\n');
        if (text.size() > most_bytes) {
            reader.refuse("too long for a fit's JSON report");
        }
    }
    return parse_report_json(text, path.string());
}

}  // namespace mws
