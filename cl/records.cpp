#include "cl/records.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "cl/devices.hpp"
#include "kernels/gauss_order.hpp"
#include "kernels/patch.hpp"
#include "kernels/stars.hpp"

namespace mws::cl {
namespace {

// These are copied to the device as they are.
static_assert(sizeof(kernels::StripeFrame) == sizeof(records::FrameRecord));
static_assert(sizeof(kernels::AngleNode) == sizeof(records::AngleRecord));
static_assert(sizeof(kernels::RadialNode) == 2 * sizeof(double));
static_assert(sizeof(kernels::SpreadNode) == sizeof(records::SpreadRecord));
static_assert(sizeof(kernels::StarBlock) == sizeof(records::BlockRecord));
static_assert(records::lanes == group_size);
static_assert(records::row_length == kernels::strip_size);
static_assert(records::row_length == kernels::StarBlock::size);

/// The OpenCL C sees only a number, so this switch guards it. Before a profile gets a kind, give it
/// a branch wherever kernels/opencl reads `kind`.
unsigned kind_of(kernels::Profile profile) {
    switch (profile) {
        case kernels::Profile::hernquist:
            return records::kind_hernquist;
        case kernels::Profile::general_hernquist:
            return records::kind_general_hernquist;
        case kernels::Profile::broken_power_law:
            return records::kind_broken_power_law;
    }
    __builtin_unreachable();
}

records::DensityRecord stream_record(const kernels::Stream& stream) {
    const double scale = std::sqrt(std::numbers::log2e / 2) / stream.sigma;
    const Vec3 x = scale * stream.across_x;
    const Vec3 y = scale * stream.across_y;
    const Vec3 sun = kernels::sun - stream.centre;
    return {.across_x = {x.x, x.y, x.z},
            .across_y = {y.x, y.y, y.z},
            .sun_x = dot(sun, x),
            .sun_y = dot(sun, y),
            .kind = records::kind_stream};
}

}  // namespace

records::DensityRecord record_of(const kernels::Density& density) {
    if (const auto* stream = std::get_if<kernels::Stream>(&density)) {
        return stream_record(*stream);
    }
    const auto& background = std::get<kernels::Background>(density);
    return {.halo_fraction = background.halo_fraction,
            .inverse_q = 1 / background.q,
            .r0 = background.r0,
            .inner = background.inner,
            .outer = background.outer,
            .sign_inside_pole = std::pow(-1.0, 3 - background.inner + background.outer),
            .steepest_power = static_cast<float>(kernels::steepest_power(background)),
            .kind = kind_of(background.profile)};
}

std::string kernel_source() {
    constexpr std::string_view files =
#include "embedded/kernels.inc"
        ;
    std::string ellipses;
    for (const kernels::Ellipse& ellipse : kernels::ellipses) {
        ellipses +=
            fmt::format("{{{:f}f, {:f}f, {:f}f}}, ", ellipse.tau, ellipse.sinh, ellipse.cosh);
    }
    return fmt::format(
        "#define SUN_DISTANCE {:a}\n#define RADIAL_DECAY {:a}\n#define VERTICAL_DECAY {:a}\n"
        "#define VANISHED_LOG10 {:a}\nconstant float ellipses[][3] = {{{}}};\n{}",
        kernels::sun_distance, kernels::disk_radial_decay * std::numbers::log2e,
        kernels::disk_vertical_decay * std::numbers::log2e, kernels::vanished_log10, ellipses,
        files);
}

}  // namespace mws::cl
