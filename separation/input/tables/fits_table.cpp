#include "separation/input/tables/fits_table.hpp"

#include <fitsio.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "common/platform/platform.hpp"
#include "separation/input/tables/formats.hpp"
#include "separation/input/tables/text_heading.hpp"

namespace mws {
namespace {

/// CFITSIO is loaded when a FITS file comes. Linked, it would bring curl and thirty more libraries
/// to every start of the program.
struct Cfitsio {
    template <class Function>
    static Function* find(const char* name) {
        const std::string library = fmt::format("libcfitsio.so.{}", CFITSIO_SONAME);
        return reinterpret_cast<Function*>(platform::library_function(library.c_str(), name));
    }

    // Unlike fits_open_file, it takes no name for an address or a filter.
    decltype(ffdkopn)* open_diskfile = find<decltype(ffdkopn)>("ffdkopn");
    decltype(ffclos)* close_file = find<decltype(ffclos)>("ffclos");
    decltype(ffgerr)* get_errstatus = find<decltype(ffgerr)>("ffgerr");
    decltype(ffmahd)* movabs_hdu = find<decltype(ffmahd)>("ffmahd");
    decltype(ffgky)* read_key = find<decltype(ffgky)>("ffgky");
    decltype(ffgrec)* read_record = find<decltype(ffgrec)>("ffgrec");
    decltype(ffgnrwll)* get_num_rows = find<decltype(ffgnrwll)>("ffgnrwll");
    decltype(ffgncl)* get_num_cols = find<decltype(ffgncl)>("ffgncl");
    decltype(ffeqtyll)* get_eqcoltype = find<decltype(ffeqtyll)>("ffeqtyll");
    decltype(ffgdesll)* read_descript = find<decltype(ffgdesll)>("ffgdesll");
    decltype(ffgcv)* read_col = find<decltype(ffgcv)>("ffgcv");
};

class CfitsioTable final : public FitsTable {
public:
    CfitsioTable(const std::filesystem::path& path, const Cfitsio& library)
        : FitsTable(path.string()), fits_(library) {
        fitsfile* opened = nullptr;
        call(fits_.open_diskfile, &opened, std::filesystem::absolute(path).c_str(), READONLY);
        file_.reset(opened, [close = fits_.close_file](fitsfile* file) {
            int status = 0;
            close(file, &status);
        });
        for (int type = IMAGE_HDU, status = 0; type == IMAGE_HDU;) {
            if (fits_.movabs_hdu(opened, ++hdu_, &type, &status) != 0) {
                refuse_heading("this FITS file has no table, or is cut short");
            }
        }
        int width = 0;
        call(fits_.get_num_rows, opened, &rows_);
        call(fits_.get_num_cols, opened, &width);
        heading_.titled = true;
        for (int number = 1; number <= width; ++number) {
            heading_.columns.push_back({own_keyword(fmt::format("TTYPE{}", number).c_str()),
                                        own_keyword(fmt::format("TUNIT{}", number).c_str())});
            Storage& column = columns_.emplace_back();
            call(fits_.get_eqcoltype, opened, number, &column.type, &column.repeat, &column.width);
        }
        heading_.system = keyword("RADESYS") + keyword("RADECSYS");
        heading_.equinox = keyword("EQUINOX");
        check_fits_frames(astropy_comments(), name());
    }

    bool next_row() override { return std::cmp_less_equal(++place_, rows_); }

    std::string text(std::size_t column) override {
        const Storage& storage = columns_[column];
        switch (std::abs(storage.type)) {
            case TSTRING: {
                std::string cell(std::max(storage.width, cell_size(column)) + 1, '\0');
                std::array<char*, 1> start{cell.data()};
                std::array<char, 1> null{};
                read(column, TSTRING, place_ - 1, 0, 1, null.data(), start.data());
                cell.resize(cell.find('\0'));
                return cell == " " ? "" : cell;
            }
            case TLOGICAL:
                return cell_text<char>(column, TLOGICAL, 2);
            case TFLOAT:
                return cell_text(column, TFLOAT, std::numeric_limits<float>::quiet_NaN());
            case TDOUBLE:
                return cell_text(column, TDOUBLE, std::numeric_limits<double>::quiet_NaN());
            case TULONGLONG:
                return cell_text(column, TULONGLONG, std::numeric_limits<ULONGLONG>::max());
            case TBIT:
            case TCOMPLEX:
            case TDBLCOMPLEX:
                return "";
            default:
                return cell_text(column, TLONGLONG, std::numeric_limits<LONGLONG>::min());
        }
    }

    std::string keyword(const char* key) final {
        std::string value = own_keyword(key);
        if (int type = 0; value.empty()) {
            call(fits_.movabs_hdu, file_.get(), 1, &type);
            value = own_keyword(key);
            call(fits_.movabs_hdu, file_.get(), hdu_, &type);
        }
        return value;
    }

    std::uint64_t value_count(std::size_t column) override {
        return rows_ * columns_[column].repeat;
    }

    void read_values(std::size_t column, std::uint64_t first, std::span<double> values) override {
        if (columns_[column].type != TLOGICAL) {
            read_across_rows(column, TDOUBLE, first, values,
                             std::numeric_limits<double>::quiet_NaN());
            return;
        }
        // CFITSIO makes no numbers of the booleans that healpy writes for a mask.
        std::vector<char> flags(values.size());
        read_across_rows(column, TLOGICAL, first, std::span(flags), char{2});
        std::ranges::transform(flags, values.begin(),
                               [](char flag) { return flag == 1 ? 1.0 : 0.0; });
    }

    void read_values(std::size_t column, std::uint64_t first,
                     std::span<long long> values) override {
        read_across_rows(column, TLONGLONG, first, values, -1LL);
    }

private:
    struct Storage {
        /// Negative for arrays of varying length.
        int type = 0;
        LONGLONG repeat = 0;
        LONGLONG width = 0;
        /// The numbers of some rows, since each call of the library has its cost.
        std::vector<double> block;
        std::uint64_t block_start = 0;
    };

    template <class Function, class... Arguments>
    void call(Function* function, Arguments... arguments) const {
        if (int status = 0; function(arguments..., &status) != 0) {
            std::array<char, FLEN_STATUS> cause{};
            fits_.get_errstatus(status, cause.data());
            refuse_heading(fmt::format("this FITS file is damaged or cut short: {}", cause.data()));
        }
    }

    std::string own_keyword(const char* key) {
        std::array<char, FLEN_VALUE> value{};
        int status = 0;
        fits_.read_key(file_.get(), TSTRING, key, value.data(), nullptr, &status);
        return std::string(trimmed(value.data()));
    }

    /// Returns the YAML in which astropy describes its SkyCoords. A backslash continues a line.
    std::string astropy_comments() {
        std::string yaml;
        std::array<char, FLEN_CARD> card{};
        bool begun = false;
        for (int number = 1, status = 0;
             fits_.read_record(file_.get(), number, card.data(), &status) == 0; ++number) {
            const std::string_view text = card.data();
            if (text == "COMMENT --END-ASTROPY-SERIALIZED-COLUMNS--") {
                return yaml;
            }
            if (begun && text.starts_with("COMMENT ")) {
                constexpr std::size_t line_width = 70;
                yaml += text.substr(8, line_width);
                yaml += text.size() > 8 + line_width ? "" : "\n";
            }
            begun |= text == "COMMENT --BEGIN-ASTROPY-SERIALIZED-COLUMNS--";
        }
        return "";
    }

    /// Rows and elements count from 0. Returns whether a value was null.
    bool read(std::size_t column, int type, std::uint64_t row, std::uint64_t element,
              std::size_t count, void* null, void* values) {
        int any_null = 0;
        call(fits_.read_col, file_.get(), type, static_cast<int>(column + 1), row + 1, element + 1,
             count, null, values, &any_null);
        return any_null != 0;
    }

    template <class Value>
    void read_across_rows(std::size_t column, int type, std::uint64_t first,
                          std::span<Value> values, Value null) {
        const auto repeat = static_cast<std::uint64_t>(columns_[column].repeat);
        read(column, type, first / repeat, first % repeat, values.size(), &null, values.data());
    }

    LONGLONG cell_size(std::size_t column) {
        LONGLONG size = columns_[column].repeat;
        if (LONGLONG offset = 0; columns_[column].type < 0) {
            call(fits_.read_descript, file_.get(), static_cast<int>(column + 1), place_, &size,
                 &offset);
        }
        if (std::cmp_greater(size, limits::line_bytes) || size < 0) {
            refuse(fmt::format("a cell has more values than the limit of {}", limits::line_bytes));
        }
        return size;
    }

    /// Blanks stand between an array's values.
    template <class Value>
    std::string cell_text(std::size_t column, int type, Value null) {
        std::vector<Value> values(cell_size(column));
        if (values.empty() ||
            (read(column, type, place_ - 1, 0, values.size(), &null, values.data()) &&
             values.size() == 1)) {
            return "";
        }
        if (type == TLOGICAL && values.size() == 1) {
            return values[0] != 0 ? "True" : "False";
        }
        std::string cell;
        for (const Value value : values) {
            cell += fmt::format("{}{}", cell.empty() ? "" : " ", +value);
        }
        return cell;
    }

    std::optional<double> read_number(std::size_t column) override {
        Storage& storage = columns_[column];
        if (double value = 0; storage.type == TSTRING || storage.type == TLOGICAL ||
                              storage.type < 0 || storage.repeat != 1) {
            return parse_number(trimmed(text(column)), value) ? std::optional(value) : std::nullopt;
        }
        const std::uint64_t row = place_ - 1;
        if (row >= storage.block_start + storage.block.size()) {
            constexpr std::uint64_t block_rows = 256;
            storage.block_start = row;
            storage.block.resize(std::min<std::uint64_t>(block_rows, rows_ - row));
            read_values(column, row, std::span(storage.block));
        }
        return storage.block[row - storage.block_start];
    }

    const Cfitsio fits_;
    std::shared_ptr<fitsfile> file_;
    int hdu_ = 1;
    LONGLONG rows_ = 0;
    std::vector<Storage> columns_;
};

Cfitsio load_cfitsio(const std::filesystem::path& path) {
    try {
        return {};
    } catch (const std::runtime_error& error) {
        throw ForeignFormat(
            fmt::format("{}: a FITS file needs the library CFITSIO; install it ({})", path.string(),
                        error.what()),
            "fits");
    }
}

}  // namespace

std::unique_ptr<FitsTable> fits_table(const std::filesystem::path& path) {
    return std::make_unique<CfitsioTable>(path, load_cfitsio(path));
}

}  // namespace mws
