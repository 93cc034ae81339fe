#include "separation/input/coverage.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <unordered_map>

#include "common/error.hpp"
#include "separation/model/sky/healpix.hpp"

namespace mws::survey {
namespace {

constexpr double stripe_half_width = 1.25;
constexpr int last_northern_stripe = 46;
/// Stripes that differ by this share a great circle.
constexpr int half_turn_of_stripes = 72;
/// The share of the stars that may lie off their stripe.
constexpr double strays = 1e-3;

/// An edge may lie so many of the stars' mean spacings past the last of them.
constexpr double spacings_past = 8;
/// Empty sky is a hole if it lacks so many stars. Chance leaves gaps of up to 20.
constexpr double least_lack = 45;
constexpr std::size_t most_holes = 12;
constexpr double stars_a_pixel = 16;

/// The roundest number from `edge` to `edge + reach`. Files round too, so it may fall just short.
double roundest(double edge, double reach) {
    const double side = std::copysign(1, reach);
    for (const double parts : {1, 2, 4, 10, 20, 100}) {
        const double round = side * std::ceil((side * edge - 2e-4) * parts) / parts;
        if (side * (round - edge) <= std::abs(reach)) {
            return round + 0.0;
        }
    }
    return std::round(1000 * edge) / 1000;
}

/// `values` run from the outside inwards.
double tidy_end(const auto& values) {
    constexpr std::ptrdiff_t trusted = 20;
    constexpr std::ptrdiff_t measured = 100;
    const double spacing = (values[trusted] - values[trusted + measured]) / measured;
    std::ptrdiff_t last = 0;
    while (std::abs(values[last] - values[trusted]) > 10 * trusted * std::abs(spacing)) {
        ++last;
    }
    return roundest(values[last], spacings_past * spacing);
}

/// The longitudes run on from their widest gap.
std::vector<StripeAngles> angles_in(const Frame& frame, std::span<const Vec3> directions) {
    const kernels::StripeFrame axes = frame.axes();
    std::vector<StripeAngles> angles(directions.size());
    std::ranges::transform(directions, angles.begin(),
                           [&](Vec3 direction) { return stripe_angles(axes, direction); });
    std::ranges::sort(angles, {}, &StripeAngles::mu);
    std::size_t first = 0;
    // Stars all the way round begin at 0.
    double widest = std::max(2.0, angles.front().mu + 360 - angles.back().mu);
    for (std::size_t at = 1; at < angles.size(); ++at) {
        if (const double gap = angles[at].mu - angles[at - 1].mu; gap > widest) {
            widest = gap;
            first = at;
        }
    }
    // MilkyWay@home counts a southern stripe's mu on past 360.
    const bool southern = frame.stripe > last_northern_stripe && angles[first].mu < 180;
    for (std::size_t at = 0; at < angles.size(); ++at) {
        angles[at].mu += (at < first ? 360 : 0) + (southern ? 360 : 0);
    }
    std::ranges::rotate(angles, angles.begin() + static_cast<std::ptrdiff_t>(first));
    return angles;
}

Interval range_of(std::span<const StripeAngles> angles, double StripeAngles::* angle) {
    Vector values(angles.size());
    std::ranges::transform(angles, values.begin(), angle);
    return tidy_range(std::move(values));
}

/// Finds the empty rectangles of a box, on a grid.
class HoleFinder {
public:
    /// `stars` ascend in longitude.
    HoleFinder(const Box& box, std::span<const StripeAngles> stars)
        : box_(box), stars_(stars), density_(sparse_density()) {
        for (const auto [mu, nu] : stars) {
            if (box.longitude.holds(mu) && box.latitude.holds(nu)) {
                taken_[row_of(nu) * columns + column_of(mu)] = true;
            }
        }
    }

    /// The largest that is left, if it is no chance.
    std::optional<Box> next() {
        const Cells cells = largest_empty();
        const Box rough{{longitude(cells.left), longitude(cells.right)},
                        {latitude(cells.bottom), latitude(cells.top)}};
        if (area_of(rough) * density_ < least_lack) {
            return {};
        }
        // With a margin, into which the hole may be widened.
        for (int row = std::max(0, cells.bottom - 2); row < std::min(rows, cells.top + 2); ++row) {
            for (int at = std::max(0, cells.left - 2); at < std::min(columns, cells.right + 2);
                 ++at) {
                taken_[row * columns + at] = true;
            }
        }
        const Interval along = widened(rough, &Box::longitude, &StripeAngles::mu, columns);
        return Box{along,
                   widened({along, rough.latitude}, &Box::latitude, &StripeAngles::nu, rows)};
    }

private:
    static constexpr int columns = 1200;
    static constexpr int rows = 60;

    struct Cells {
        int left = 0;
        int right = 0;
        int bottom = 0;
        int top = 0;

        [[nodiscard]] int count() const { return (right - left) * (top - bottom); }
    };

    static double area_of(const Box& box) {
        return box.longitude.width() *
               degrees(std::sin(radians(box.latitude.max)) - std::sin(radians(box.latitude.min)));
    }

    /// For each square degree, where the stars are few.
    [[nodiscard]] double sparse_density() const {
        const std::size_t run = stars_.size() / 10 - 1;
        Vector densities;
        for (std::size_t at = 0; at + run < stars_.size(); at += run) {
            densities.push_back(static_cast<double>(run) /
                                area_of({{stars_[at].mu, stars_[at + run].mu}, box_.latitude}));
        }
        // The sparsest may be so for a hole.
        std::ranges::sort(densities);
        return densities[2];
    }

    static int place_in(const Interval& ends, double value, int count) {
        return std::min(count - 1, static_cast<int>((value - ends.min) / ends.width() * count));
    }
    [[nodiscard]] int column_of(double mu) const { return place_in(box_.longitude, mu, columns); }
    [[nodiscard]] int row_of(double nu) const { return place_in(box_.latitude, nu, rows); }
    [[nodiscard]] double longitude(double column) const {
        return std::lerp(box_.longitude.min, box_.longitude.max, column / columns);
    }
    [[nodiscard]] double latitude(double row) const {
        return std::lerp(box_.latitude.min, box_.latitude.max, row / rows);
    }

    [[nodiscard]] Cells largest_empty() const {
        Cells best;
        // By row, the empty cells that end at this column.
        std::vector<int> runs(rows);
        for (int right = 1; right <= columns; ++right) {
            for (int row = 0; row < rows; ++row) {
                runs[row] = taken_[row * columns + right - 1] ? 0 : runs[row] + 1;
                for (int bottom = row, run = runs[row]; run > 0 && bottom >= 0; --bottom) {
                    run = std::min(run, runs[bottom]);
                    const Cells cells{right - run, right, bottom, row + 1};
                    best = cells.count() > best.count() ? cells : best;
                }
            }
        }
        return best;
    }

    /// One side of a hole, out to the nearest stars within a cell, and back to round numbers.
    [[nodiscard]] Interval widened(const Box& hole, Interval Box::* side,
                                   double StripeAngles::* angle, int cells) const {
        const Interval& whole = box_.*side;
        const double cell = whole.width() / cells;
        Box wide = hole;
        Interval& ends = wide.*side;
        ends = {std::max(whole.min, ends.min - cell), std::min(whole.max, ends.max + cell)};
        for (const StripeAngles& star : stars_) {
            if (wide.longitude.holds(star.mu) && wide.latitude.holds(star.nu)) {
                (star.*angle < ends.middle() ? ends.min : ends.max) = star.*angle;
            }
        }
        const double reach =
            std::min(spacings_past / (density_ * area_of(wide)), 0.2) * ends.width();
        return {ends.min == whole.min ? ends.min : roundest(ends.min, reach),
                ends.max == whole.max ? ends.max : roundest(ends.max, -reach)};
    }

    Box box_;
    std::span<const StripeAngles> stars_;
    double density_;
    std::vector<bool> taken_ = std::vector<bool>(std::size_t{rows} * columns);
};

/// A line sweeps in from an edge of the sky, and `swept` has the area behind it as it meets each
/// star. Where stars reach that edge, -(k - 1) ln(1 - A_1 / A_k) is exponential with mean 1,
/// whatever their density.
double emptiness(Vector swept) {
    constexpr std::ptrdiff_t counted = 24;
    if (std::ssize(swept) <= counted) {
        return 0;
    }
    std::ranges::partial_sort(swept, swept.begin() + counted + 1);
    return swept[0] > 0 ? -counted * std::log1p(-swept[0] / swept[counted]) : 0;
}

/// A round or slanted field leaves a box's corners empty, though none may be a hole.
bool fills_corners(const Box& box, std::span<const StripeAngles> stars) {
    // Chance takes the sum of four exponentials past it once in 10,000 times.
    constexpr double most_emptiness = 16;
    const Interval sines{std::sin(radians(box.latitude.min)), std::sin(radians(box.latitude.max))};
    double sum = 0;
    for (const double right : {0, 1}) {
        for (const double top : {0, 1}) {
            Vector swept;
            for (const auto [mu, nu] : stars) {
                if (box.longitude.holds(mu) && box.latitude.holds(nu)) {
                    const double along = (mu - box.longitude.min) / box.longitude.width();
                    const double up = (std::sin(radians(nu)) - sines.min) / sines.width();
                    swept.push_back(std::pow(std::abs(along - right) + std::abs(up - top), 2));
                }
            }
            sum += emptiness(std::move(swept));
        }
    }
    return sum < most_emptiness;
}

/// Of the smallest circle around the stars, by Badoiu and Clarkson's steps towards the farthest.
Vec3 enclosing_centre(std::span<const Vec3> directions) {
    Vec3 centre{};
    for (const Vec3 direction : directions) {
        centre = centre + direction;
    }
    centre = normalised(centre);
    // Only the outermost star in each direction can be the farthest.
    const auto axes = frame_about(centre, std::abs(centre.z) < 0.9 ? Vec3{0, 0, 1} : Vec3{1, 0, 0});
    std::vector<Vec3> rim;
    for (int angle = 0; angle < 360; angle += 4) {
        const Vec3 outwards = stripe_direction(axes, angle, 0);
        rim.push_back(std::ranges::max(directions, {}, [&](Vec3 at) { return dot(at, outwards); }));
    }
    for (int step = 2; step < 20'000; ++step) {
        const Vec3 farthest = std::ranges::min(rim, {}, [&](Vec3 at) { return dot(at, centre); });
        centre = normalised(centre + (1.0 / step) * (farthest - centre));
    }
    return centre;
}

/// Nothing if the stars do not fill one. It is judged as a box around the pole of its own frame.
std::optional<Footprint> as_circle(std::span<const Vec3> directions) {
    const auto [l, b] = galactic_angles(enclosing_centre(directions));
    const GalacticAngles centre{std::round(1e4 * l) / 1e4, std::round(1e4 * b) / 1e4};
    const Frame frame{Frame::Type::great_circle,
                      0,
                      centre,
                      {centre.l, centre.b > 0 ? centre.b - 90 : centre.b + 90}};
    std::vector<StripeAngles> angles(directions.size());
    std::ranges::transform(directions, angles.begin(), [axes = frame.axes()](Vec3 direction) {
        return stripe_angles(axes, direction);
    });
    std::ranges::sort(angles, {}, &StripeAngles::mu);
    const Box box{{0, 360}, {range_of(angles, &StripeAngles::nu).min, 90}};
    if (box_fault(box) || HoleFinder(box, angles).next()) {
        return {};
    }
    // On Lambert's equal-area map, the field is a disc of radius 1.
    const auto radius_at = [](double latitude) { return std::sin(radians(90 - latitude) / 2); };
    for (int side = 0; side < 360; side += 30) {
        Vector swept;
        for (const auto [mu, nu] : angles) {
            const double x =
                radius_at(nu) / radius_at(box.latitude.min) * std::cos(radians(mu - side));
            if (box.latitude.holds(nu)) {
                swept.push_back(std::acos(x) - x * std::sqrt(1 - x * x));
            }
        }
        // Chance takes one of twelve exponentials past it once in 10,000 times.
        if (constexpr double most_emptiness = 12; emptiness(std::move(swept)) > most_emptiness) {
            return {};
        }
    }
    const double radius = std::round(1e6 * (90 - box.latitude.min)) / 1e6;
    return Footprint{.circles = {std::make_shared<const Rows>(
                         Rows{{"lon", "lat", "radius"}, {centre.l, centre.b, radius}})}};
}

/// Nothing if it takes more holes than that, or if the stars do not reach its corners.
std::optional<Footprint> as_box(const Frame& frame, std::span<const Vec3> directions,
                                std::size_t holes) {
    const std::vector<StripeAngles> angles = angles_in(frame, directions);
    Box box{range_of(angles, &StripeAngles::mu), range_of(angles, &StripeAngles::nu)};
    box.longitude.max = std::min(box.longitude.max, box.longitude.min + 360);
    const double most = frame.stripe > 0 ? stripe_half_width : 90;
    box.latitude = {std::max(-most, box.latitude.min), std::min(most, box.latitude.max)};
    // A long stripe's ragged ends become holes.
    const bool long_stripe = frame.stripe > 0 && box.longitude.width() > 8 * stripe_half_width;
    if (box_fault(box) || !(long_stripe || fills_corners(box, angles))) {
        return {};
    }
    Footprint footprint{frame, {box}};
    for (HoleFinder finder(box, angles); const std::optional<Box> hole = finder.next();) {
        if (footprint.cuts.size() == holes) {
            return {};
        }
        footprint.cuts.push_back(*hole);
    }
    return footprint;
}

std::optional<Frame> stripe_of(std::span<const Vec3> directions) {
    const auto share = [&](const auto& is_so) {
        return static_cast<double>(std::ranges::count_if(directions, is_so)) /
               static_cast<double>(directions.size());
    };
    const bool southern = share([](Vec3 direction) { return direction.z < 0; }) > 0.5;
    const double height = std::sin(radians(stripe_half_width + 0.002));
    for (int stripe = 1; stripe <= last_northern_stripe; ++stripe) {
        const Vec3 pole = stripe_frame(stripe).pole;
        if (share([&](Vec3 direction) { return std::abs(dot(direction, pole)) > height; }) <=
            strays) {
            return Frame{Frame::Type::stripe, stripe + (southern ? half_turn_of_stripes : 0)};
        }
    }
    return {};
}

using PixelCounts = std::unordered_map<std::uint32_t, std::uint32_t>;

/// Whether all the pixels around it have stars. Otherwise the edge of the sky may cross it.
bool is_inner(std::uint32_t pixel, std::uint32_t nside, const PixelCounts& counts) {
    const auto [face, x, y] = healpix::southern_corner(pixel, nside);
    const auto at = [&](double across, double up) {
        return healpix::direction_of(
            {face, x + (0.5 + across / 2) / nside, y + (0.5 + up / 2) / nside});
    };
    for (const double across : {-1, 0, 1}) {
        for (const double up : {-1, 0, 1}) {
            const Vec3 beyond = normalised(2 * at(across, up) - at(0, 0));
            if (!counts.contains(healpix::nested_pixel(healpix::place_of(beyond), nside))) {
                return false;
            }
        }
    }
    return true;
}

Footprint as_mask(std::span<const Vec3> directions, const Pulse& pulse) {
    std::uint32_t nside = limits::nside;
    PixelCounts counts;
    for (const Vec3 direction : directions) {
        ++counts[healpix::nested_pixel(healpix::place_of(direction), nside)];
    }
    const auto is_full = [](const auto& entry) { return entry.second >= stars_a_pixel; };
    for (; nside > 1 && 2 * std::ranges::count_if(counts, is_full) < std::ssize(counts);
         nside /= 2) {
        pulse();
        PixelCounts coarser;
        for (const auto& [pixel, count] : counts) {
            coarser[pixel / 4] += count;
        }
        counts = std::move(coarser);
    }
    std::vector<std::uint32_t> pixels;
    for (const auto& [pixel, count] : counts) {
        if (is_inner(pixel, nside, counts)) {
            pixels.push_back(pixel);
        }
    }
    if (pixels.empty()) {
        throw InputError("the stars are too few or too scattered to show their footprint");
    }
    std::ranges::sort(pixels);
    return {.nside = static_cast<int>(nside),
            .nested = true,
            .pixels = std::make_shared<const std::vector<std::uint32_t>>(std::move(pixels))};
}

std::vector<Vec3> directions_of(std::span<const ObservedStar> stars) {
    std::vector<Vec3> directions(stars.size());
    std::ranges::transform(stars, directions.begin(), [](const ObservedStar& star) {
        return galactic_direction(star.l, star.b);
    });
    return directions;
}

}  // namespace

bool lie_in_a_stripe(std::span<const ObservedStar> stars) {
    return stripe_of(directions_of(stars)).has_value();
}

Interval tidy_range(Vector values) {
    std::ranges::sort(values);
    return {tidy_end(values.begin()), tidy_end(values.rbegin())};
}

Footprint footprint_of(std::span<const ObservedStar> stars, const Pulse& pulse) {
    const std::vector<Vec3> directions = directions_of(stars);
    std::vector<Frame> frames{{Frame::Type::equatorial}, {Frame::Type::galactic}};
    if (const std::optional<Frame> stripe = stripe_of(directions)) {
        frames.insert(frames.begin(), *stripe);
    }
    for (const Frame& frame : frames) {
        pulse();
        if (const auto box = as_box(frame, directions, frame.stripe > 0 ? most_holes : 0)) {
            return *box;
        }
    }
    pulse();
    const std::optional<Footprint> circle = as_circle(directions);
    return circle ? *circle : as_mask(directions, pulse);
}

}  // namespace mws::survey
