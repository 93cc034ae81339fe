#include "separation/input/named_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "separation/input/tables/formats.hpp"

namespace mws::survey {

std::string NamedFiles::path_of(const NamedValue& name) const {
    name.check(name.text().empty() || name.text().find('\0') != std::string::npos
                   ? Fault("it is no file's name")
                   : Fault());
    return (folder_ / name.text()).string();
}

auto NamedFiles::remembered(const std::string& key, const auto& make) const {
    using Made = decltype(make());
    if (!sources_.known) {
        return make();
    }
    const auto found = sources_.known->find(key);
    return std::any_cast<Made>(found != sources_.known->end() ? found->second
                                                              : ((*sources_.known)[key] = make()));
}

Shared<Rows> NamedFiles::rows(const NamedValue& given, const RowsForm& form) const {
    const auto read = [&](Table& table) {
        Rows made = table.heading().columns.empty() ? Rows{} : form.read(table);
        if (made.cells.empty()) {
            table.refuse_heading("the table has no rows");
        }
        return std::make_shared<const Rows>(std::move(made));
    };
    if (const auto* const known = given.data<Shared<Rows>>()) {
        return *known;
    }
    if (const auto* const open = given.data<OpenTable>()) {
        return {at_line_of(given, [&] { return read(*(*open)()); })};
    }
    if (!given.is("table") || form.keys.empty()) {
        return remembered(fmt::format("{} {}", fmt::join(form.keys, ","), path_of(given)), [&] {
            return Shared<Rows>{
                from_file(given,
                          [&](const auto& path) { return read(*open_table(path, form.request)); }),
                path_of(given)};
        });
    }
    Rows made{form.keys};
    const std::vector<std::string_view> keys(form.keys.begin(), form.keys.end());
    for (const NamedValue& row : given.items(form.most)) {
        row.allow_only(keys, keys.size());
        for (std::size_t at = 0; at < keys.size(); ++at) {
            made.cells.push_back(row.at(keys[at], at).number());
        }
    }
    return {std::make_shared<const Rows>(std::move(made))};
}

std::pair<Shared<SkyMap>, Frame> NamedFiles::map(const NamedValue& table, Interval values) const {
    const NamedValue given = table.at("map");
    std::pair<Shared<SkyMap>, Frame> found;
    if (const auto* const known = given.data<Shared<SkyMap>>()) {
        found = {*known, frame_from(table.at("frame"))};
    } else {
        const PixelGrid grid = grid_in(table);
        const Vec3 pole = grid.frame ? grid.frame->axes().pole : Vec3{};
        found = remembered(fmt::format("map {} {} {} {} {} {}", grid.nside.value_or(0),
                                       grid.nested ? 1 + int{*grid.nested} : 0, pole.x, pole.y,
                                       values.max, path_of(given)),
                           [&] {
                               auto made = from_file(given, [&](const auto& path) {
                                   return read_map_file(path, grid, values);
                               });
                               made.first.file = path_of(given);
                               return made;
                           });
    }
    if (const double greatest = found.first->greatest(); greatest == 0 || !values.holds(greatest)) {
        given.check(in_file(found.first.file,
                            fmt::format("its greatest value is {}; it must be from {} to {}, and "
                                        "above 0",
                                        greatest, values.min, values.max)));
    }
    return found;
}

}  // namespace mws::survey
