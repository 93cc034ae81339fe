#include "separation/likelihood/likelihood.hpp"

#include <fmt/format.h>

#include <numbers>

#include "common/error.hpp"

namespace mws {

std::string_view name_of(Quadrature quadrature) {
    return quadrature == Quadrature::fast ? "fast" : "full";
}

Quadrature quadrature_named(std::string_view name) {
    for (const Quadrature quadrature : {Quadrature::fast, Quadrature::full}) {
        if (name == name_of(quadrature)) {
            return quadrature;
        }
    }
    throw InputError(fmt::format("unknown quadrature '{}': choose fast or full", name));
}

std::vector<Gradient> Likelihood::gradient_many(std::span<const Vector> vectors,
                                                double tolerance) const {
    std::vector<Gradient> gradients;
    for (const Vector& vector : vectors) {
        gradients.push_back(gradient(vector, tolerance));
    }
    return gradients;
}

void Likelihood::set_settings(EvaluatorSettings settings) {
    settings_ = std::move(settings);
    if (!settings_.cpu) {
        settings_.cpu = std::make_shared<kernels::CpuBackend>();
    }
}

double Likelihood::log_scale() const {
    return static_cast<double>(star_count()) * std::numbers::ln10;
}

std::unique_ptr<Likelihood> Likelihood::interruptible(Pulse pulse) const {
    return computed_with({settings_.quadrature, cpu().watched(std::move(pulse)), settings_.device});
}

Result Likelihood::evaluate(std::span<const double> vector, const Detail& detail) const {
    const Vector only(vector.begin(), vector.end());
    return evaluate_many({&only, 1}, detail).front();
}

}  // namespace mws
