// The header of an ECSV table, which is YAML behind comment marks.
#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "separation/input/tables/formats.hpp"
#include "separation/input/tables/text_heading.hpp"

namespace mws {
namespace {

/// The value of a key in a mapping, which astropy may write as an ordered list of pairs.
YAML::Node yaml_entry(const YAML::Node& mapping, const char* key) {
    if (mapping.IsMap() && mapping[key]) {
        return mapping[key];
    }
    for (std::size_t at = 0; mapping.IsSequence() && at < mapping.size(); ++at) {
        if (mapping[at].IsMap() && mapping[at][key]) {
            return mapping[at][key];
        }
    }
    return {};
}

std::string yaml_text(const YAML::Node& mapping, const char* key) {
    return yaml_entry(mapping, key).Scalar();
}

/// A SkyCoord of any frame is written as NAME.ra and NAME.dec.
void check_frames(const YAML::Node& header, const std::string& file, const char* format) {
    const YAML::Node objects = yaml_entry(yaml_entry(header, "meta"), "__serialized_columns__");
    for (const auto& entry : objects.IsMap() ? objects : YAML::Node()) {
        const std::string frame = yaml_text(entry.second, "frame");
        const std::string equinox = yaml_text(yaml_entry(entry.second, "equinox"), "jd1");
        if (!frame.empty() && frame != "icrs" && frame != "galactic" &&
            !(frame == "fk5" && (equinox.empty() || equinox == "2451545.0"))) {
            throw ForeignFormat(
                fmt::format(
                    "{}: {} is in the frame {}, and not ICRS, J2000 or Galactic; save its .icrs",
                    file, excerpt(entry.first.Scalar()), excerpt(frame)),
                format);
        }
    }
}

}  // namespace

void check_fits_frames(const std::string& yaml, const std::string& file) {
    try {
        check_frames(YAML::Load(yaml), file, "fits");
    } catch (const YAML::Exception& error) {
        refuse_input(file, 0,
                     fmt::format("astropy's comments in the header are no YAML: {}",
                                 excerpt(error.msg, 200)));
    }
}

TextHeading read_ecsv_heading(RowReader& lines) {
    TextHeading heading;
    // The first line is no YAML. It is kept as an empty one, so that the lines' numbers hold.
    lines.next_line();
    std::string yaml = "\n";
    while (lines.next_line() && (lines.text().starts_with('#') || trimmed(lines.text()).empty())) {
        if (lines.text().starts_with("# ")) {
            yaml += lines.text().substr(2);
        }
        yaml += '\n';
        if (yaml.size() > limits::heading_bytes) {
            lines.refuse(fmt::format("the header is longer than the limit of {} bytes",
                                     limits::heading_bytes));
        }
    }
    try {
        const YAML::Node header = YAML::Load(yaml);
        const YAML::Node columns = yaml_entry(header, "datatype");
        for (std::size_t at = 0; columns.IsSequence() && at < columns.size(); ++at) {
            heading.table.columns.push_back(
                {yaml_text(columns[at], "name"), yaml_text(columns[at], "unit")});
        }
        heading.layout.separator = (yaml_text(header, "delimiter") + ' ').front();
        check_frames(header, lines.name(), "ascii.ecsv");
        heading.table.system = yaml_text(yaml_entry(header, "meta"), "RADESYS");
        heading.table.equinox = yaml_text(yaml_entry(header, "meta"), "EQUINOX");
    } catch (const YAML::Exception& error) {
        refuse_input(lines.name(), error.mark.line + 1,
                     fmt::format("the ECSV header is no YAML: {}", excerpt(error.msg, 200)));
    }
    const std::size_t width = heading.table.columns.size();
    heading.table.titled = true;
    heading.table.line = lines.line();
    heading.layout.shape = {width, width};
    heading.layout.padded = false;
    heading.titles = whole_row(lines, {&heading.layout.separator, 1});
    Fields titles;
    const auto is_named = [](std::string_view title, const TableColumn& column) {
        return trimmed(unquoted(title)) == trimmed(column.title);
    };
    if (!heading.layout.split(heading.titles, titles) || titles.size() < width ||
        !std::ranges::equal(std::span(titles).first(width), heading.table.columns, is_named)) {
        lines.refuse("these titles are not those that the ECSV header lists under `datatype`");
    }
    return heading;
}

}  // namespace mws
