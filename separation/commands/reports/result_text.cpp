#include "separation/commands/reports/result_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace mws {

namespace {

constexpr int results_format = 1;

/// A NaN's sign differs between machines, and must not show.
double unsigned_nan(double value) { return std::isnan(value) ? std::fabs(value) : value; }

std::string tag(std::string_view name, std::size_t index, std::string_view body) {
    return fmt::format("<{0}{1}>{2}</{0}{1}>\n", name, index > 0 ? std::to_string(index) : "",
                       body);
}

std::string tag_value(double value) { return fmt::format(" {:.15f} ", unsigned_nan(value)); }

std::string stream_tag_values(const std::vector<double>& components) {
    std::string text = " ";
    for (std::size_t i = 1; i < components.size(); ++i) {
        text += tag_value(components[i]);
    }
    return text;
}

std::string component_tags(const Result& result, std::size_t index) {
    return tag("background_integral", index, tag_value(result.integrals.at(0))) +
           tag("stream_integral", index, stream_tag_values(result.integrals)) +
           tag("background_likelihood", index, tag_value(result.likelihoods.at(0))) +
           tag("stream_only_likelihood", index, stream_tag_values(result.likelihoods));
}

}  // namespace

std::string format_tags(const std::string& application, std::size_t vector_size,
                        std::span<const Result> results) {
    const std::string heading = tag("search_application", 0, " " + application + " ") +
                                tag("number_WUs", 0, fmt::format(" {} ", results.size())) +
                                tag("number_params_per_WU", 0, fmt::format(" {} ", vector_size));
    std::string by_vector = heading;
    std::string components;
    std::string searches;
    for (std::size_t i = 0; i < results.size(); ++i) {
        const std::string component =
            results[i].integrals.empty() ? "" : component_tags(results[i], i);
        const std::string search =
            tag("search_likelihood", i, tag_value(results[i].search_likelihood));
        by_vector += component + search;
        components += component;
        searches += search;
    }
    return by_vector.size() <= returned_stderr_bytes ? by_vector : components + heading + searches;
}

std::string format_results_header(const std::vector<std::string>& components,
                                  const ResultLists& lists) {
    std::string text =
        fmt::format("# milkyway_separation results {}\n# search_likelihood", results_format);
    for (const ResultList& list : lists) {
        for (const std::string& component : components) {
            text += fmt::format(" {}_{}", component, list.title);
        }
    }
    return text + "\n";
}

std::string format_results_row(const Result& result) {
    std::string row = fmt::format("{}", result.search_likelihood);
    for (const ResultList& list : lists_of(result)) {
        for (const double value : result.*list.values) {
            row += fmt::format(" {}", unsigned_nan(value));
        }
    }
    return row + "\n";
}

std::string format_separation_file(const Separation& separation) {
    std::string text;
    for (const auto& [label, position] : separation.stars) {
        text += fmt::format("{} {:f} {:f} {:f}\n", label, position.x, position.y, position.z);
    }
    return text;
}

std::string format_separation_counts(const Separation& separation) {
    const std::size_t stars = separation.stars.size();
    std::string expected = fmt::format("{} total stars\n", stars);
    std::string drawn;
    for (std::size_t i = 1; i < separation.expected.size(); ++i) {
        expected += fmt::format("{:f} in stream[{}] ({:f}%)\n", separation.expected[i], i - 1,
                                100 * separation.expected[i] / stars);
        drawn += fmt::format("{} stars separated into stream\n", separation.drawn[i]);
    }
    return expected + drawn;
}

}  // namespace mws
