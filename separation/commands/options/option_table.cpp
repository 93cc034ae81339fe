#include "separation/commands/options/option_table.hpp"

#include <fmt/format.h>
#include <popt.h>

#include <cstdlib>
#include <memory>
#include <sstream>
#include <utility>

#include "common/error.hpp"
#include "common/number.hpp"

namespace mws {

std::int64_t parse_whole_number(std::string_view text, std::int64_t min, std::int64_t max) {
    const auto value = number_in<std::int64_t>(text);
    if (!value || *value < min || *value > max) {
        throw InputError(fmt::format("'{}' is not a whole number from {} to {}", text, min, max));
    }
    return *value;
}

double parse_real_number(std::string_view text, double min, double max) {
    const auto value = number_in(text);
    if (!value || !(*value >= min && *value <= max)) {
        throw InputError(max == std::numeric_limits<double>::max()
                             ? fmt::format("'{}' is not a number of at least {}", text, min)
                             : fmt::format("'{}' is not a number from {} to {}", text, min, max));
    }
    return *value;
}

Interval parse_interval(const std::string& list, double min, double max) {
    const std::vector<std::string> words = comma_separated(list);
    if (words.size() != 2) {
        throw InputError("it takes two numbers, as MIN,MAX");
    }
    const double least = parse_real_number(words[0], min, max);
    return {least, parse_real_number(words[1], least, max)};
}

std::vector<std::string> comma_separated(const std::string& list) {
    std::vector<std::string> items;
    std::istringstream stream(list);
    for (std::string item; std::getline(stream >> std::ws, item, ',');) {
        items.push_back(item);
    }
    return items;
}

/// One pass of popt over the arguments. An option's code is its place in `entries_`, from 1.
class OptionTable::Parser {
public:
    Parser(const OptionTable& table, Arguments arguments, const Warn& warn)
        : table_(table),
          warn_(warn),
          program_("milkyway_separation" + std::string(table.command_.empty() ? "" : " ") +
                   table.command_) {
        for (const Section& section : table.sections_) {
            add_section(section);
        }
        add_section(help_);
        root_.push_back({});
        words_.push_back(program_.c_str());
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            // Numbers need no "--", and it would hide the options that a BOINC client appends.
            if (arguments[i] != "--" || i + 1 == arguments.size() || !number_in(arguments[i + 1])) {
                words_.push_back(arguments[i].c_str());
            }
        }
        context_.reset(poptGetContext(nullptr, static_cast<int>(words_.size()), words_.data(),
                                      root_.data(), POPT_CONTEXT_ARG_OPTS | POPT_CONTEXT_NO_EXEC));
    }

    std::vector<std::string> run() {
        std::vector<std::string> operands;
        for (int code = 0; (code = poptGetNextOpt(context_.get())) != -1;) {
            if (code > 0) {
                apply(*entries_[code - 1]);
            } else {
                operands.push_back(code == 0 ? value() : negative_number(code));
            }
        }
        return operands;
    }

private:
    void add_section(const Section& section) {
        std::vector<poptOption>& rows = rows_.emplace_back();
        for (const Entry& entry : section.entries) {
            const Option& option = entry.option;
            const bool flag = option.value_name.empty();
            entries_.push_back(&entry);
            rows.push_back({option.name.c_str(), option.letter,
                            (flag ? POPT_ARG_NONE : POPT_ARG_STRING) |
                                (option.one_dash ? POPT_ARGFLAG_ONEDASH : 0),
                            nullptr, static_cast<int>(entries_.size()), option.help.c_str(),
                            flag ? nullptr : option.value_name.c_str()});
        }
        rows.push_back({});
        root_.push_back(
            {nullptr, 0, POPT_ARG_INCLUDE_TABLE, rows.data(), 0, section.title.c_str(), nullptr});
    }

    std::string value() {
        const std::unique_ptr<char, void (*)(void*)> text(poptGetOptArg(context_.get()), std::free);
        return text ? text.get() : "";
    }

    void apply(const Entry& entry) {
        const Option& option = entry.option;
        const std::string text = option.value_name.empty() ? "" : value();
        try {
            entry.take(text);
        } catch (const InputError& error) {
            const std::string fault =
                fmt::format("{}{}: {}", option.one_dash ? "-" : "--", option.name, error.what());
            if (!option.tuning || !number_in(text)) {
                throw InputError(fault);
            }
            warn_(fault + ", so it is ignored");
        }
    }

    /// To popt, a negative number is an unknown option.
    std::string negative_number(int error) {
        std::string word = poptBadOption(context_.get(), POPT_BADOPTION_NOALIAS);
        if (error != POPT_ERROR_BADOPT || !number_in(word)) {
            throw InputError(
                fmt::format("{}: {}. See '{} --help'.", word, poptStrerror(error), program_));
        }
        return word;
    }

    [[noreturn]] void print_help() {
        poptSetOtherOptionHelp(context_.get(), ("[OPTION...] " + table_.operands_).c_str());
        poptPrintHelp(context_.get(), stdout, 0);
        fmt::print("\n{}\n", table_.epilogue_);
        throw Answered{};
    }

    [[noreturn]] void print_usage() {
        poptSetOtherOptionHelp(context_.get(), table_.operands_.c_str());
        poptPrintUsage(context_.get(), stdout, 0);
        throw Answered{};
    }

    const OptionTable& table_;
    const Warn& warn_;
    std::string program_;
    Section help_{
        "Help:",
        {{{"help", '?', "", "show this help"}, [this](auto&) { print_help(); }},
         {{"usage", 0, "", "list the options briefly"}, [this](auto&) { print_usage(); }}}};
    std::vector<const Entry*> entries_;
    std::vector<std::vector<poptOption>> rows_;
    std::vector<poptOption> root_;
    std::vector<const char*> words_;
    std::unique_ptr<poptContext_s, poptContext (*)(poptContext)> context_{nullptr, poptFreeContext};
};

OptionTable::OptionTable(std::string command, std::string operands, std::string epilogue)
    : command_(std::move(command)),
      operands_(std::move(operands)),
      epilogue_(std::move(epilogue)) {}

void OptionTable::section(std::string title) { sections_.push_back({std::move(title), {}}); }

void OptionTable::add(Option option, std::function<void(const std::string& value)> take) {
    if (sections_.empty()) {
        section("Options:");
    }
    sections_.back().entries.push_back({std::move(option), std::move(take)});
}

void OptionTable::add_flag(Option option, bool& target) {
    add(std::move(option), [&target](const std::string&) { target = true; });
}

std::vector<std::string> OptionTable::parse(Arguments arguments, const Warn& warn) const {
    return Parser(*this, arguments, warn).run();
}

}  // namespace mws
