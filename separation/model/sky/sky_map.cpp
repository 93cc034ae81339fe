#include "separation/model/survey/sky_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "common/error.hpp"
#include "separation/model/sky/healpix.hpp"

namespace mws::survey {
namespace {

constexpr std::uint32_t split_bit = 1U << 31U;
/// A radian on the sky is never longer than this on a face, whose side is 1.
constexpr double longest_radian = 1.7;

bool is_split(std::uint32_t node) { return node >= split_bit; }

}  // namespace

void SkyMap::set(const Pixel& pixel) {
    const auto refuse = [&](const char* cause) {
        throw InputError(fmt::format("the nested pixel {} of nside {} {}", pixel.nested,
                                     1ULL << std::clamp(pixel.order, 0, 63), cause));
    };
    if (pixel.order < 0 || pixel.order > finest_order || pixel.nested >> 2 * pixel.order >= 12) {
        refuse("does not exist");
    }
    if (!(pixel.value >= 0 && pixel.value < 1e30F)) {
        refuse("is negative or not finite");
    }
    if (pixel.value == 0) {
        return;
    }
    greatest_ = std::max(greatest_, pixel.value);
    const auto bits = std::bit_cast<Node>(pixel.value);
    Node* node = &faces_[pixel.nested >> 2 * pixel.order];
    for (int level = pixel.order - 1; level >= 0 && (*node == 0 || is_split(*node)); --level) {
        if (*node == 0) {
            if (3 * quarters_.size() > limits::map_pixels) {
                throw InputError(
                    fmt::format("the map has more pixels than the limit of {}; degrade it",
                                limits::map_pixels));
            }
            *node = split_bit + static_cast<Node>(quarters_.size());
            quarters_.emplace_back();
        }
        node = &quarters_[*node - split_bit][(pixel.nested >> 2 * level) % 4];
    }
    if (is_split(*node)) {
        for (std::uint64_t quarter = 0; quarter < 4; ++quarter) {
            set({pixel.order + 1, 4 * pixel.nested + quarter, pixel.value});
        }
    } else if (*node != 0 && *node != bits) {
        refuse("has two values");
    } else {
        *node = bits;
    }
}

void SkyMap::merge(Node& node) {
    if (!is_split(node)) {
        return;
    }
    std::array<Node, 4>& own = quarters_[node - split_bit];
    for (Node& quarter : own) {
        merge(quarter);
    }
    if (std::ranges::count(own, own[0]) == 4) {
        node = own[0];
    }
}

void SkyMap::merge() {
    for (Node& face : faces_) {
        merge(face);
    }
}

void SkyMap::for_each_pixel(const std::function<void(const Pixel&)>& visit) const {
    const auto walk = [&](const auto& self, Node node, int order, std::uint64_t nested) -> void {
        for (std::size_t quarter = 0; is_split(node) && quarter < 4; ++quarter) {
            self(self, quarters_[node - split_bit][quarter], order + 1, 4 * nested + quarter);
        }
        if (node != 0 && !is_split(node)) {
            visit({order, nested, std::bit_cast<float>(node)});
        }
    };
    for (std::size_t face = 0; face < faces_.size(); ++face) {
        walk(walk, faces_[face], 0, face);
    }
}

double SkyMap::at(Vec3 direction) const {
    const healpix::Place place = healpix::place_of(direction);
    const auto digits = [](double share) {
        return static_cast<std::uint32_t>(std::clamp(share * 0x1p32, 0.0, 0x1p32 - 1));
    };
    Node node = faces_[place.face];
    for (std::uint32_t x = digits(place.x), y = digits(place.y); is_split(node); x *= 2, y *= 2) {
        node = quarters_[node - split_bit][(x >> 31U) + 2 * (y >> 31U)];
    }
    return std::bit_cast<float>(node);
}

/// The ranges are in units of the node's side.
std::optional<SkyMap::Node> SkyMap::common(Node node, Interval x, Interval y) const {
    if (!is_split(node)) {
        return node;
    }
    // A closer look at the edge would cost more than it saves.
    if (std::max(x.width(), y.width()) > 4) {
        return {};
    }
    std::optional<Node> found;
    for (std::size_t quarter = 0; quarter < 4; ++quarter) {
        const auto within = [](Interval range, std::size_t half) {
            return Interval{2 * range.min - static_cast<double>(half),
                            2 * range.max - static_cast<double>(half)};
        };
        const Interval own_x = within(x, quarter % 2);
        const Interval own_y = within(y, quarter / 2);
        if (own_x.max > 0 && own_x.min < 1 && own_y.max > 0 && own_y.min < 1) {
            const auto own = common(quarters_[node - split_bit][quarter], own_x, own_y);
            if (!own || (found && found != own)) {
                return {};
            }
            found = own;
        }
    }
    return found;
}

std::optional<double> SkyMap::over(unsigned face, Interval x, Interval y) const {
    const std::optional<Node> node = common(faces_.at(face), x, y);
    return node ? std::optional<double>(std::bit_cast<float>(*node)) : std::nullopt;
}

std::optional<double> SkyMap::over(const Cone& cone) const {
    const auto [face, x, y] = healpix::place_of(cone.middle);
    const double half = longest_radian * cone.radius + 1e-12;
    if (std::min({x, y, 1 - x, 1 - y}) < half) {
        return {};
    }
    return over(face, {x - half, x + half}, {y - half, y + half});
}

}  // namespace mws::survey
