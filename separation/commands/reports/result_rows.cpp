#include "separation/commands/reports/result_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <utility>

#include "boinc/checkpoint_file.hpp"
#include "common/bytes.hpp"
#include "separation/commands/reports/result_text.hpp"
#include "separation/commands/running/invocation.hpp"

namespace mws {

namespace {

bool file_begins_as(const std::filesystem::path& path, const ResultRows::Position& position) {
    std::ifstream file(path, std::ios::binary);
    std::string block(1 << 16, '\0');
    std::uint32_t found = 0;
    for (std::uint64_t left = position.bytes; left > 0 && file; left -= block.size()) {
        block.resize(std::min<std::uint64_t>(left, block.size()));
        file.read(block.data(), static_cast<std::streamsize>(block.size()));
        found = checksum(block, found);
    }
    return file && found == position.checksum;
}

}  // namespace

ResultRows::ResultRows(std::optional<OutputFile> file, std::string header)
    : file_(std::move(file)), header_(std::move(header)) {}

void ResultRows::append(std::span<const Result> results) {
    std::string text = position_.bytes == 0 ? header_ : "";
    for (const Result& result : results) {
        text += format_results_row(result);
    }
    if (!file_) {
        print_output(text);
    } else {
        (writer_ ? *writer_ : writer_.emplace(*file_)).append(text);
    }
    position_ = {position_.bytes + text.size(), checksum(text, position_.checksum)};
}

void ResultRows::commit() {
    if (writer_) {
        writer_->commit();
    }
}

ResultRows::Position ResultRows::sync() {
    if (writer_) {
        writer_->sync();
    }
    return position_;
}

void ResultRows::keep() {
    if (writer_) {
        writer_->keep_partial();
    }
}

void ResultRows::resume(const Position& position) {
    if (position.bytes == 0) {
        return;
    }
    if (!file_begins_as(file_->partial, position)) {
        // A run that was killed as it finished has already moved its rows into place.
        if (!file_begins_as(file_->path, position)) {
            throw FormatError(
                fmt::format("its rows in {} are missing or changed", file_->partial.string()));
        }
        // MinGW's copy_file does not overwrite.
        std::filesystem::remove(file_->partial);
        std::filesystem::copy_file(file_->path, file_->partial);
    }
    writer_.emplace(*file_, position.bytes);
    position_ = position;
}

}  // namespace mws
