// A command's options, parsed by popt. To add one, call `add` with the variable that it sets.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.hpp"
#include "separation/model/parameter_table.hpp"

namespace mws {

/// The words after the program's or the subcommand's name.
using Arguments = std::span<const std::string>;

/// Thrown once --help, --version or the like has printed its answer. The exit status is 0.
struct Answered {};

struct Option {
    /// Without its dashes.
    std::string name;
    /// 0 for none.
    char letter = 0;
    /// What --help calls the value, such as "FILE". Empty for a flag.
    std::string value_name;
    std::string help;
    /// Also spelt with one dash, as -np is.
    bool one_dash = false;
    /// It only tunes a run, so a number out of its range costs a warning and not the task.
    bool tuning = false;
};

inline Option tuning(Option option) {
    option.tuning = true;
    return option;
}

/// Each throws InputError unless the whole text is such a number, from `min` to `max`.
std::int64_t parse_whole_number(std::string_view text, std::int64_t min, std::int64_t max);
double parse_real_number(std::string_view text, double min, double max);
/// The same for "MIN,MAX", which must not descend.
Interval parse_interval(const std::string& list, double min, double max);

std::vector<std::string> comma_separated(const std::string& list);

class OptionTable {
public:
    /// For --help: `command` is the subcommand or empty, `operands` what may follow the options,
    /// and `epilogue` comes last, with the description and an example.
    OptionTable(std::string command, std::string operands, std::string epilogue);

    /// Later options are listed under this title.
    void section(std::string title);

    /// `take` gets the value, or "" for a flag. Its InputError gains the option's name.
    void add(Option option, std::function<void(const std::string& value)> take);
    void add_flag(Option option, bool& target);

    /// In these three, `target` is a plain variable or a std::optional.
    template <class Target>
    void add_text(const Option& option, Target& target) {
        add(option, [&target](const std::string& value) { target = value; });
    }
    template <class Target>
    void add_integer(const Option& option, Target& target, std::int64_t min, std::int64_t max) {
        add(option, [&target, min, max](const std::string& value) {
            target = parse_whole_number(value, min, max);
        });
    }
    template <class Target>
    void add_real(const Option& option, Target& target, double min,
                  double max = std::numeric_limits<double>::max()) {
        add(option, [&target, min, max](const std::string& value) {
            target = parse_real_number(value, min, max);
        });
    }

    /// Returns the words that are not options, negative numbers among them, in order.
    /// Throws InputError, or Answered after --help and --usage.
    std::vector<std::string> parse(Arguments arguments, const Warn& warn) const;

private:
    struct Entry {
        Option option;
        std::function<void(const std::string&)> take;
    };
    struct Section {
        std::string title;
        std::vector<Entry> entries;
    };
    class Parser;

    std::string command_;
    std::string operands_;
    std::string epilogue_;
    std::vector<Section> sections_;
};

}  // namespace mws
