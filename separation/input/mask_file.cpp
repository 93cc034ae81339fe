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
#include "separation/model/sky/healpix.hpp"

namespace mws::survey {
namespace {

using Pixels = std::vector<std::uint32_t>;

/// The order of the pixels that a MOC's ranges count.
constexpr int finest_moc_order = 29;
constexpr std::uint64_t values_at_once = 1 << 16;

std::uint64_t pixel_count(int nside) { return std::uint64_t{12} * nside * nside; }

class MaskReader {
public:
    /// With `values` it reads a map, and otherwise a mask.
    MaskReader(const std::filesystem::path& path, PixelGrid given, std::optional<Interval> values)
        : grid_(given),
          values_(values.value_or(Interval{1, 1})),
          map_(values ? std::make_shared<SkyMap>() : nullptr) {
        RowReader rows(path);
        file_ = rows.name();
        if (map_) {
            std::tie(map_->file_nside, map_->file_nested) = std::pair{given.nside, given.nested};
        }
        if (table_format(rows.ahead()) == TableFormat::fits) {
            read_fits(*fits_table(path));
        } else if (map_) {
            read_text_map(rows);
        } else {
            read_text(rows);
        }
    }

    Footprint footprint() && {
        return {.frame = *grid_.frame,
                .nside = *grid_.nside,
                .nested = *grid_.nested,
                .pixels = std::make_shared<const Pixels>(std::move(pixels_))};
    }

    std::pair<Shared<SkyMap>, Frame> map() && {
        map_->merge();
        return {{map_}, *grid_.frame};
    }

private:
    struct MapColumns {
        std::optional<std::size_t> nside;
        std::optional<std::size_t> pixel;
        std::size_t value = 0;
    };

    /// Titles tell the columns apart. Where they do not, the value is the last one.
    [[nodiscard]] MapColumns map_columns(std::span<const std::string> titles,
                                         std::size_t width) const {
        const auto titled = [&](std::initializer_list<std::string_view> keys) {
            const auto found = std::ranges::find_first_of(titles, keys);
            return found != titles.end() && titles.size() == width
                       ? std::optional<std::size_t>(found - titles.begin())
                       : std::nullopt;
        };
        MapColumns columns{titled({"nside"}), titled({"pixel", "pix", "ipix"})};
        const auto value = titled({"value", "share", "limit"});
        if (columns.pixel && value) {
            columns.value = *value;
        } else if (width <= 2 && !columns.nside) {
            columns.value = value.value_or(columns.pixel == 1U ? 0 : width - 1);
            columns.pixel = width == 2 ? std::optional(1 - columns.value) : std::nullopt;
        } else {
            refuse("a map with so many columns needs the titles `pixel` and `value`");
        }
        return columns;
    }

    void read_text_map(RowReader& rows) {
        if (!grid_.frame) {
            refuse("a map as text states no frame, so the survey file must give its `frame`");
        }
        std::vector<std::string> titles;
        MapColumns columns;
        std::size_t width = 0;
        std::uint64_t count = 0;
        while (rows.next_row()) {
            const std::span fields = rows.fields();
            line_ = rows.line();
            if (count == 0 && !std::ranges::any_of(fields, is_number)) {
                titles.resize(fields.size());
                std::ranges::transform(fields, titles.begin(), title_key);
                continue;
            }
            if (count++ == 0) {
                width = fields.size();
                columns = map_columns(titles, width);
            }
            if (fields.size() != width) {
                refuse(fmt::format("the row has {} cells, and the first has {}", fields.size(),
                                   width));
            }
            const double value = rows.number(columns.value, "a value");
            if (!columns.nside) {
                require_grid();
                add(columns.pixel ? rows.number(*columns.pixel, "a pixel")
                                  : static_cast<double>(count - 1),
                    value);
                continue;
            }
            int order = 0;
            const auto pixel = number_in<std::uint64_t>(fields[*columns.pixel]);
            if (std::frexp(rows.number(*columns.nside, "an nside"), &order) != 0.5 || !pixel) {
                refuse("its nside must be a power of 2, and its pixel a whole number");
            }
            if (grid_.nested == false) {
                refuse("pixels beside an nside are nested, but the survey file says otherwise");
            }
            set(order - 1, *pixel, value);
        }
        line_ = 0;
        if (width == 1) {
            check_map_size(count);
        }
    }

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
                add(pixel, values[pixel]);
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
                add(static_cast<double>(pixel), value);
            });
            return;
        }
        if (width > 2) {
            refuse("a partial map needs a column of pixels and one of their values, and no others");
        }
        const std::size_t column = 1 - listed.value_or(0);
        const std::uint64_t count = table.value_count(listed.value_or(0));
        if (width == 2 && table.value_count(column) != count) {
            refuse("it has not one value for each pixel");
        }
        Vector values;
        for_each_value<double>(table, listed.value_or(0), [&](std::uint64_t place, double pixel) {
            if (width == 2 && place % values_at_once == 0) {
                values.resize(std::min(count - place, values_at_once));
                table.read_values(column, place, std::span(values));
            }
            add(pixel, width == 2 ? values[place % values_at_once] : 1);
        });
    }

    [[nodiscard]] const char* holder() const { return map_ ? "the survey file" : "the footprint"; }

    [[noreturn]] void refuse(std::string_view cause) const { refuse_input(file_, line_, cause); }

    template <class Setting>
    void settle(std::optional<Setting>& given, Setting stated, std::string_view key) const {
        if (given && *given != stated) {
            refuse_conflict(key);
        }
        given = stated;
    }

    [[noreturn]] void refuse_conflict(std::string_view key) const {
        refuse(fmt::format(
            "its header says {}, but {} says otherwise; correct that key, or leave it out", key,
            holder()));
    }

    void require_grid() const {
        // The order has no default, since the wrong one gives a mask that looks as good as any.
        if (!grid_.nside || !grid_.nested) {
            refuse(fmt::format("the file does not state it, so {} needs `{}`", holder(),
                               grid_.nside ? "nested" : "nside"));
        }
        if (!std::has_single_bit(static_cast<unsigned>(*grid_.nside)) ||
            *grid_.nside > limits::nside) {
            refuse(fmt::format("nside is {}; it must be a power of 2, and the limit is {}",
                               *grid_.nside, limits::nside));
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
                refuse(fmt::format("its header has no COORDSYS, so {} needs a `frame`", holder()));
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
            block.resize(std::min(count - first, values_at_once));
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
        if (map_) {
            add_ranges(edges);
            return;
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

    void add_ranges(std::span<const std::uint64_t> edges) {
        for (std::size_t at = 0; at < edges.size(); at += 2) {
            for (std::uint64_t first = edges[at]; first < edges[at + 1];) {
                const int levels =
                    std::min({finest_moc_order, std::countr_zero(first) / 2,
                              static_cast<int>(std::bit_width(edges[at + 1] - first) - 1) / 2});
                set(finest_moc_order - levels, first >> 2 * levels, 1);
                first += std::uint64_t{1} << 2 * levels;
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

    void set(int order, std::uint64_t nested, double value) {
        // A map in single precision may have summed its way a little past its top.
        if (value != 0 && !is_unseen(value) && !values_.holds(value * (1 - 1e-6))) {
            refuse(fmt::format("it has the value {}; a map here has values from {} to {}", value,
                               values_.min, values_.max));
        }
        try {
            map_->set({order, nested,
                       is_unseen(value) ? 0 : static_cast<float>(std::min(value, values_.max))});
        } catch (const InputError& error) {
            refuse(error.what());
        }
    }

    void add(double pixel, double value = 1) {
        if (!is_pixel(pixel)) {
            refuse(fmt::format("there is no pixel {} with nside {}", pixel, *grid_.nside));
        }
        if (value == 0 || is_unseen(value)) {
            return;
        }
        const auto nside = static_cast<std::uint32_t>(*grid_.nside);
        if (map_) {
            set(std::countr_zero(nside),
                healpix::as_nested(static_cast<std::uint32_t>(pixel), nside, *grid_.nested), value);
            return;
        }
        if (value != 1) {
            refuse(
                fmt::format("pixel {} has the value {}, and a mask has only 0 and 1; for shares of "
                            "pixels, give the file as the footprint's `map`",
                            pixel, value));
        }
        if (pixels_.size() == limits::pixels) {
            refuse(
                fmt::format("at nside {} it has more pixels than the limit of {}; give it as the "
                            "footprint's `map`",
                            nside, limits::pixels));
        }
        pixels_.push_back(static_cast<std::uint32_t>(pixel));
    }

    std::string file_;
    /// Of a map as text, while it is read.
    std::uint64_t line_ = 0;
    PixelGrid grid_;
    Interval values_;
    std::shared_ptr<SkyMap> map_;
    Pixels pixels_;
};

}  // namespace

Footprint read_mask_file(const std::filesystem::path& path, PixelGrid given) {
    return MaskReader(path, given, {}).footprint();
}

std::pair<Shared<SkyMap>, Frame> read_map_file(const std::filesystem::path& path, PixelGrid given,
                                               Interval values) {
    return MaskReader(path, given, values).map();
}

std::string format_map_file(const SkyMap& map) {
    std::string text = "nside,pixel,value\n";
    map.for_each_pixel([&](const SkyMap::Pixel& pixel) {
        fmt::format_to(std::back_inserter(text), "{},{},{}\n", 1 << pixel.order, pixel.nested,
                       pixel.value);
    });
    return text;
}

std::string format_mask_file(std::span<const std::uint32_t> pixels) {
    return fmt::format("pixel\n{}\n", fmt::join(pixels, "\n"));
}

}  // namespace mws::survey
