#include "separation/input/mask_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "common/number.hpp"
#include "separation/input/tables/fits_table.hpp"
#include "separation/input/tables/formats.hpp"
#include "separation/input/tables/row_reader.hpp"

namespace mws::survey {
namespace {

using Pixels = std::vector<std::uint32_t>;

/// The order of the pixels that a MOC's ranges count.
constexpr int finest_moc_order = 29;

std::uint64_t pixel_count(int nside) { return std::uint64_t{12} * nside * nside; }

class MaskReader {
public:
    MaskReader(std::string file, PixelGrid given) : file_(std::move(file)), grid_(given) {}

    void read_text(RowReader& rows) {
        require_grid();
        grid_.frame = grid_.frame.value_or(Frame{});
        Vector values;
        for (bool first = true; rows.next_row(); first = false) {
            if (rows.fields().size() != 1) {
                rows.refuse("a mask has one column: the pixels that are inside it, or a whole map");
            }
            if (first && !is_number(rows.fields()[0])) {
                continue;
            }
            if (values.size() == limits::pixels) {
                rows.refuse(
                    fmt::format("there are more pixels than the limit of {}", limits::pixels));
            }
            values.push_back(rows.number(0, "a pixel"));
            if (!is_unseen(values.back()) && !is_pixel(values.back())) {
                rows.refuse(
                    fmt::format("there is no pixel {} with nside {}, and a map has only 0 "
                                "and 1",
                                values.back(), *grid_.nside));
            }
        }
        // A list of pixels names 0 and 1 once at most.
        if (values.size() > 2 && std::ranges::none_of(values, [](double one) { return one > 1; })) {
            check_map_size(values.size());
            for (std::uint32_t pixel = 0; pixel < values.size(); ++pixel) {
                add_if_covered(pixel, values[pixel]);
            }
        } else {
            std::ranges::for_each(values, [&](double pixel) { add(pixel); });
        }
    }

    void read_fits(FitsTable& table) {
        const std::size_t width = table.heading().columns.size();
        const std::string ordering = title_key(table.keyword("ORDERING"));
        const bool is_moc = ordering == "nuniq" || ordering == "range";
        if (width == 0) {
            refuse("its table has no columns");
        }
        if (is_moc || ordering.starts_with("nest") || ordering == "ring") {
            settle(grid_.nested, ordering != "ring",
                   fmt::format("nested = {}", ordering != "ring"));
        }
        take_frame(table.keyword("COORDSYS"), is_moc);
        if (is_moc) {
            read_moc(table, ordering == "range");
            return;
        }
        if (const auto nside = number_in<int>(table.keyword("NSIDE"))) {
            settle(grid_.nside, *nside, fmt::format("nside = {}", *nside));
        }
        require_grid();
        const auto listed = table.column_titled("pixel");
        if (!listed && title_key(table.keyword("INDXSCHM")) != "explicit") {
            check_map_size(table.value_count(0));
            for_each_value<double>(table, 0, [&](std::uint64_t pixel, double value) {
                add_if_covered(static_cast<double>(pixel), value);
            });
            return;
        }
        if (width > 2) {
            refuse("a partial map needs a column of pixels and one of 0 and 1, and no others");
        }
        for_each_value<double>(table, listed.value_or(0),
                               [&](std::uint64_t /*place*/, double pixel) { add(pixel); });
        if (const std::size_t column = 1 - listed.value_or(0); width == 2) {
            const Pixels all = std::exchange(pixels_, {});
            if (table.value_count(column) != all.size()) {
                refuse("it has not one value for each pixel");
            }
            for_each_value<double>(table, column, [&](std::uint64_t place, double value) {
                add_if_covered(all[place], value);
            });
        }
    }

    Footprint footprint() && {
        return {.frame = *grid_.frame,
                .nside = *grid_.nside,
                .nested = *grid_.nested,
                .pixels = std::make_shared<const Pixels>(std::move(pixels_))};
    }

private:
    [[noreturn]] void refuse(std::string_view cause) const { refuse_input(file_, 0, cause); }

    template <class Setting>
    void settle(std::optional<Setting>& given, Setting stated, std::string_view key) const {
        if (given && *given != stated) {
            refuse_conflict(key);
        }
        given = stated;
    }

    [[noreturn]] void refuse_conflict(std::string_view key) const {
        refuse(
            fmt::format("its header says {}, but the footprint says otherwise; correct that key, "
                        "or leave it out",
                        key));
    }

    void require_grid() const {
        // The order has no default, since the wrong one gives a mask that looks as good as any.
        if (!grid_.nside || !grid_.nested) {
            refuse(fmt::format("the file does not state it, so the footprint needs `{}`",
                               grid_.nside ? "nested" : "nside"));
        }
        if (*grid_.nside < 1 || *grid_.nside > limits::nside) {
            refuse(fmt::format("nside is {}; the limit is {}", *grid_.nside, limits::nside));
        }
    }

    void take_frame(const std::string& system, bool is_moc) {
        const std::string key = title_key(system);
        Frame frame{Frame::Type::equatorial};
        std::string_view name = R"(frame = "equatorial")";
        if (key.starts_with('g')) {
            frame = {};
            name = R"(frame = "galactic")";
        } else if (key == "e" || key == "ecliptic") {
            constexpr double obliquity = 23.4392911;
            frame = {Frame::Type::great_circle, 0,
                     galactic_angles(equatorial_direction(270, 90 - obliquity)),
                     galactic_angles(equatorial_direction(0, 0))};
            name = "that its frame is the ecliptic's";
        } else if (!is_moc && key.find_first_of("cq") != 0 && !key.starts_with("equ") &&
                   key != "icrs") {
            if (!grid_.frame) {
                refuse("its header has no COORDSYS, so the footprint needs a `frame`");
            }
            return;
        }
        if (const auto axes = frame.axes();
            grid_.frame && length(grid_.frame->axes().pole - axes.pole) +
                                   length(grid_.frame->axes().mu_0 - axes.mu_0) >
                               1e-6) {
            refuse_conflict(name);
        }
        grid_.frame = frame;
    }

    template <class Value, class Take>
    static void for_each_value(FitsTable& table, std::size_t column, Take take) {
        const std::uint64_t count = table.value_count(column);
        std::vector<Value> block;
        for (std::uint64_t first = 0; first < count; first += block.size()) {
            block.resize(std::min<std::uint64_t>(count - first, 1 << 16));
            table.read_values(column, first, std::span(block));
            for (std::size_t at = 0; at < block.size(); ++at) {
                take(first + at, block[at]);
            }
        }
    }

    /// A cell is written as 4^(order + 1) + its nested number, or in ranges of the finest cells.
    void read_moc(FitsTable& table, bool in_ranges) {
        std::size_t count = 0;
        std::vector<std::uint64_t> edges;
        for_each_value<long long>(table, 0, [&](std::uint64_t /*place*/, long long value) {
            const auto code = static_cast<std::uint64_t>(value);
            const int order = static_cast<int>(std::bit_width(code) - 1) / 2 - 1;
            if (value < (in_ranges ? 0 : 4) || (!in_ranges && order > finest_moc_order) ||
                ++count > limits::pixels) {
                refuse("this is no MOC of the sky, or it has too many cells");
            }
            if (in_ranges) {
                edges.push_back(code);
                return;
            }
            const std::uint64_t cell = code - (std::uint64_t{4} << 2 * order);
            edges.push_back(cell << 2 * (finest_moc_order - order));
            edges.push_back((cell + 1) << 2 * (finest_moc_order - order));
        });
        const std::string dimension = title_key(table.keyword("MOCDIM"));
        if (edges.size() % 2 != 0 || table.heading().columns.size() > 1 ||
            (!dimension.empty() && dimension != "space")) {
            refuse("this is no MOC of the sky alone");
        }
        int order = 0;
        for (const std::uint64_t edge : edges) {
            order = std::max(order, finest_moc_order - std::countr_zero(edge) / 2);
        }
        const int most = grid_.nside.value_or(limits::nside);
        if (1 << order > most) {
            refuse(fmt::format("it has cells of nside {}, which are finer than {} {}{}", 1 << order,
                               grid_.nside ? "the footprint's nside," : "the limit of", most,
                               grid_.nside ? "; leave that key out" : "; degrade it"));
        }
        grid_.nside = grid_.nside.value_or(1 << order);
        const int shift =
            2 * (finest_moc_order - std::countr_zero(static_cast<unsigned>(*grid_.nside)));
        for (std::size_t at = 0; at < edges.size(); at += 2) {
            for (std::uint64_t pixel = edges[at] >> shift; pixel < edges[at + 1] >> shift;
                 ++pixel) {
                add(static_cast<double>(pixel));
            }
        }
    }

    void check_map_size(std::uint64_t size) const {
        if (size != pixel_count(*grid_.nside)) {
            refuse(fmt::format("this is a map of {} values, but a whole map of nside {} has {}",
                               size, *grid_.nside, pixel_count(*grid_.nside)));
        }
    }

    /// NaN, or HEALPix's UNSEEN of -1.6375e30.
    static bool is_unseen(double value) { return !(value > -1e30); }

    [[nodiscard]] bool is_pixel(double number) const {
        return number == std::floor(number) && number >= 0 &&
               number < static_cast<double>(pixel_count(*grid_.nside));
    }

    void add_if_covered(double pixel, double value) {
        if (value == 1) {
            add(pixel);
        } else if (value != 0 && !is_unseen(value)) {
            refuse(
                fmt::format("pixel {} has the value {}, and a mask has only 0 and 1; choose its "
                            "pixels, as in `coverage > 0.5`",
                            pixel, value));
        }
    }

    void add(double pixel) {
        if (!is_pixel(pixel)) {
            refuse(fmt::format("there is no pixel {} with nside {}", pixel, *grid_.nside));
        }
        if (pixels_.size() == limits::pixels) {
            refuse(fmt::format("at nside {} it has more pixels than the limit of {}; degrade it",
                               *grid_.nside, limits::pixels));
        }
        pixels_.push_back(static_cast<std::uint32_t>(pixel));
    }

    std::string file_;
    PixelGrid grid_;
    Pixels pixels_;
};

}  // namespace

Footprint read_mask_file(const std::filesystem::path& path, PixelGrid given) {
    RowReader rows(path);
    MaskReader reader(rows.name(), given);
    if (table_format(rows.ahead()) == TableFormat::fits) {
        reader.read_fits(*fits_table(path));
    } else {
        reader.read_text(rows);
    }
    return std::move(reader).footprint();
}

std::string format_mask_file(std::span<const std::uint32_t> pixels) {
    return fmt::format("pixel\n{}\n", fmt::join(pixels, "\n"));
}

}  // namespace mws::survey
