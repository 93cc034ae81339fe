#include "kernels/formula/formula.hpp"

#include <cmath>
#include <stdexcept>

namespace mws::kernels {

std::size_t inputs_of(Operation operation) {
    using enum Operation;
    switch (operation) {
        case literal:
        case value:
        case load:
        case blend:
            return 0;
        case copy:
        case abs:
        case sqrt:
        case exp:
        case log:
        case sin:
        case sum:
        case blend_total:
            return 1;
        case add:
        case subtract:
        case multiply:
        case divide:
        case min:
        case max:
        case sum_products:
        case total:
            return 2;
        case multiply_add:
        case multiply_subtract:
        case subtract_product:
        case where_less:
            break;
    }
    return 3;
}

double result_of(Operation operation, double a, double b, double c) {
    switch (operation) {
        case Operation::add:
            return a + b;
        case Operation::subtract:
            return a - b;
        case Operation::multiply:
            return a * b;
        case Operation::divide:
            return a / b;
        case Operation::min:
            return b < a ? b : a;
        case Operation::max:
            return b > a ? b : a;
        case Operation::where_less:
            return a < b ? c : 0;
        case Operation::abs:
            return std::abs(a);
        case Operation::sqrt:
            return std::sqrt(a);
        case Operation::exp:
            return std::exp(a);
        case Operation::log:
            return std::log(a);
        case Operation::sin:
            return std::sin(a);
        default:
            throw std::logic_error("that operation needs lines");
    }
}

std::vector<double> VectorFormula::operator()(std::span<const double> values) const {
    std::vector<double> found(nodes_.size());
    for (std::size_t at = 0; const auto& [operation, in, literal] : nodes_) {
        found[at++] = operation == Operation::literal ? literal
                      : operation == Operation::value
                          ? values[in[0]]
                          : result_of(operation, found[in[0]], found[in[1]], found[in[2]]);
    }
    std::vector<double> results;
    results.reserve(results_.size());
    for (const std::uint32_t node : results_) {
        results.push_back(found[node]);
    }
    return results;
}

}  // namespace mws::kernels
