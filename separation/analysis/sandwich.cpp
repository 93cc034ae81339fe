#include "separation/analysis/sandwich.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "separation/analysis/jacobian.hpp"
#include "separation/likelihood/clumps/response.hpp"

namespace mws {
namespace {

std::vector<std::size_t> rows_with_errors(const FitReport& report) {
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < report.errors.size(); ++row) {
        if (report.errors[row] > 0) {
            rows.push_back(row);
        }
    }
    return rows;
}

double dot(const Vector& one, const Vector& other) {
    return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

}  // namespace

std::optional<double> evidence_within_bounds(const FitReport& report, const ParameterTable& table) {
    if (std::ranges::count(report.status, ParameterStatus::unmeasured) > 0) {
        return {};
    }
    const std::vector<std::size_t> rows = rows_with_errors(report);
    Matrix covariance(rows.size());
    for (std::size_t at = 0; at < rows.size(); ++at) {
        for (const std::size_t column : rows) {
            covariance[at].push_back(report.covariance[rows[at]][column]);
        }
    }
    const double narrow = solved(covariance).log_determinant;
    for (std::size_t at = 0; at < rows.size(); ++at) {
        covariance[at][at] += std::pow(table[rows[at]].bound.width(), 2) / (2 * std::numbers::pi);
    }
    // A value that the stars leave open costs 1, or a stream that is of no use would cost nothing.
    const auto open = std::ranges::count_if(table, &Parameter::free) - std::ssize(rows);
    const double cost =
        (solved(covariance).log_determinant - narrow) / 2 + static_cast<double>(open);
    return std::isfinite(cost) ? std::optional(report.log_likelihood - cost) : std::nullopt;
}

void widen_errors(FitReport& report, const survey::Evaluator& fitted,
                  const std::function<survey::Survey(const Vector&)>& survey_at) {
    survey::Survey model = fitted.survey();
    set_free(model, "all", true);
    const ParameterTable table = parameter_table(model);
    // They only keep the values that no star feels from being infinitely loose.
    Matrix ranges(table.size(), Vector(table.size()));
    for (std::size_t row = 0; row < table.size(); ++row) {
        ranges[row][row] =
            std::pow(table[row].stride * table[row].warp.slope(table[row].value), -2);
    }
    Clumps clumps;
    Matrix scatter;
    fitted.with_model(model).with_clump_term([&](const survey::ClumpTerm& term) {
        const survey::CountResponse response(term, fitted.catalogue().populations().front());
        // The workunit's fit has held some of these values.
        if (const auto found = response.likeliest(ranges, false); found.over_none > 0) {
            scatter = response.scatter(clumps = found.clumps);
        }
    });
    if (scatter.empty()) {
        return;
    }
    const Matrix jacobian =
        jacobian_of([&](const Vector& vector) { return vector_of(survey_at(vector)); },
                    column(table, &Parameter::unit), report.vector, report.covariance,
                    {0, report.vector.size()});
    // By row of the report, how far a pull on each of the survey's values moves it.
    const std::vector<std::size_t> rows = rows_with_errors(report);
    Matrix moves(report.vector.size(), Vector(table.size()));
    for (const std::size_t row : rows) {
        for (std::size_t value = 0; value < table.size(); ++value) {
            for (const std::size_t other : rows) {
                moves[row][value] += report.covariance[row][other] * jacobian[value][other];
            }
        }
    }
    for (const std::size_t row : rows) {
        Vector scattered;
        for (const Vector& own : scatter) {
            scattered.push_back(dot(own, moves[row]));
        }
        for (const std::size_t other : rows) {
            if (other <= row) {
                report.covariance[other][row] = report.covariance[row][other] +=
                    dot(scattered, moves[other]);
            }
        }
        const double error = std::sqrt(report.covariance[row][row]);
        report.limits[row] =
            std::lerp(report.vector[row], report.limits[row], error / report.errors[row]);
        report.errors[row] = error;
    }
    report.clumps = clumps;
}

}  // namespace mws
