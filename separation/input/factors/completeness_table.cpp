// A completeness by HEALPix pixel, and by bins of magnitude or distance. It is 0 where no row
// applies.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "separation/input/factors/factors.hpp"
#include "separation/input/tables/fields.hpp"
#include "separation/input/tables/number_column.hpp"
#include "separation/model/sky/healpix.hpp"
#include "separation/model/sky/shapes.hpp"

namespace mws::survey {
namespace {

constexpr double endless = std::numeric_limits<double>::infinity();

/// Without its bins, a share would hold at every magnitude.
void refuse_unknown_bins(const Table& table) {
    for (const TableColumn& column : table.heading().columns) {
        const std::string key = title_key(column.title);
        for (const char* const part : {"min", "max", "mag", "dist", "bin"}) {
            if (key.find(part) != std::string::npos) {
                table.refuse_heading(fmt::format(
                    "{} may be the end of a bin; title those magnitude_min and magnitude_max, or "
                    "distance_min and distance_max, or take the column out",
                    excerpt(column.title)));
            }
        }
    }
}

/// The pixel, the share, and then the ends of the bin if there are bins.
Rows shares_in(Table& table) {
    using Dimension = Unit::Dimension;
    const auto has = [&](const std::string& name) {
        return NumberColumn::find(table, name + "_min") || NumberColumn::find(table, name + "_max");
    };
    if (has("magnitude") && has("distance")) {
        table.refuse_heading("it has bins of both magnitude and distance");
    }
    Rows made{{"pixel", "share"}};
    if (const std::string name = has("magnitude") ? "magnitude" : "distance"; has(name)) {
        made.titles.insert(made.titles.end(), {name + "_min", name + "_max"});
    } else {
        refuse_unknown_bins(table);
    }
    std::vector<NumberColumn> columns;
    columns.reserve(made.titles.size());
    for (const std::string& title : made.titles) {
        columns.push_back(NumberColumn::require(
            table, title,
            columns.size() < 2
                ? std::nullopt
                : std::optional(title[0] == 'm' ? Dimension::magnitude : Dimension::length)));
    }
    while (table.next_row()) {
        if (made.size() == limits::completeness_rows) {
            table.refuse(fmt::format("there are more rows than the limit of {}", made.size()));
        }
        made.cells.insert(made.cells.end(), {columns[0].value(0, 1e9), columns[1].value(0, 1)});
        if (columns.size() > 2) {
            const Interval bin{columns[2].value(-endless, endless),
                               columns[3].value(-endless, endless)};
            if (!(bin.max > bin.min)) {
                table.refuse(
                    fmt::format("its bin runs from {} to {}; it must rise", bin.min, bin.max));
            }
            made.cells.insert(made.cells.end(),
                              {std::max(bin.min, -1e30), std::min(bin.max, 1e30)});
        }
    }
    return made;
}

struct CompletenessBin {
    /// Its nested number.
    std::uint32_t pixel;
    float share;
    Interval range;
};

/// By pixel, and then by range.
std::vector<CompletenessBin> bins_of(const Shared<Rows>& rows, std::uint32_t nside, bool nested,
                                     const NamedValue& name) {
    std::vector<CompletenessBin> bins;
    for (std::size_t at = 0; at < rows->size(); ++at) {
        const std::span row = (*rows)[at];
        if (row[0] != std::floor(row[0]) || row[0] >= 12.0 * nside * nside) {
            name.check(in_file(rows.file,
                               fmt::format("there is no pixel {} with nside {}", row[0], nside)));
        }
        bins.push_back({static_cast<std::uint32_t>(row[0]), static_cast<float>(row[1]),
                        row.size() > 2 ? Interval{row[2], row[3]} : Interval{}});
    }
    std::ranges::sort(bins, {}, [](auto& bin) { return std::pair{bin.pixel, bin.range.min}; });
    // Edges that were worked out apart may differ in their last digits.
    const auto first = std::ranges::adjacent_find(bins, [](auto& bin, auto& next) {
        return bin.pixel == next.pixel && !(bin.range.max - next.range.min <= 1e-6);
    });
    if (first != bins.end()) {
        name.check(in_file(
            rows.file,
            rows->titles.size() == 2
                ? fmt::format("pixel {} has two rows, and there are no bins", first->pixel)
                : fmt::format("in pixel {}, the bins from {} to {} and from {} to {} overlap",
                              first->pixel, first->range.min, first->range.max, first[1].range.min,
                              first[1].range.max)));
    }
    for (CompletenessBin& bin : bins) {
        bin.pixel = healpix::as_nested(bin.pixel, nside, nested);
    }
    std::ranges::stable_sort(bins, {}, &CompletenessBin::pixel);
    return bins;
}

}  // namespace

std::optional<SelectionFactor> completeness_table_factor(const NamedValue& given,
                                                         const Tracer& tracer,
                                                         const NamedFiles& files) {
    if (!given.has("table")) {
        return {};
    }
    given.allow_only({"table", "nside", "nested", "frame"});
    const auto nside = static_cast<std::uint32_t>(given.whole("nside", 1, limits::nside));
    given.at("nside").check(std::has_single_bit(nside) ? Fault()
                                                       : Fault("it must be a power of 2"));
    // Neither has a default, since the wrong one gives shares that look as good as any.
    const bool nested = given.at("nested").truth();
    const Frame frame = frame_from(given.at("frame"));
    const Shared<Rows> rows = files.rows(
        given.at("table"), {{},
                            0,
                            request_for_titles({"pixel", "share", "magnitude_min", "magnitude_max",
                                                "distance_min", "distance_max"},
                                               2),
                            shares_in});
    const bool by_magnitude = rows->titles.back() == "magnitude_max";
    if (by_magnitude) {
        require_magnitudes(given, tracer);
    }
    const auto along = [bins = std::make_shared<const std::vector<CompletenessBin>>(
                            bins_of(rows, nside, nested, given.at("table"))),
                        axes = frame.axes(), nside,
                        by_magnitude](const SelectionPoints& points, Vec3 direction) {
        const auto own = std::ranges::equal_range(
            *bins, healpix::nested_pixel(healpix::place_of(in_axes(axes, direction)), nside), {},
            &CompletenessBin::pixel);
        return [own, depths = by_magnitude ? points.magnitudes : points.distances](std::size_t at) {
            const auto above = std::ranges::upper_bound(
                own, depths[at], {}, [](const CompletenessBin& bin) { return bin.range.min; });
            return above != own.begin() && above[-1].range.holds(depths[at]) ? above[-1].share : 0;
        };
    };
    ScriptValue setting = lua_list();
    set(setting, "table", lua(rows));
    set(setting, "nside", lua(nside));
    set(setting, "nested", lua_truth(nested));
    set(setting, "frame", lua(frame));
    return written_as(setting, pointwise_factor(along));
}

}  // namespace mws::survey
