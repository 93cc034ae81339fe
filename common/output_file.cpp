#include "common/output_file.hpp"

#include <string>
#include <utility>

namespace mws {

namespace {

using Access = platform::File::Access;

constexpr auto another_has_it = std::errc::device_or_resource_busy;

void refuse_output_on(std::error_code error, const OutputFile& file) {
    if (error) {
        throw std::system_error(
            error, "cannot write " + file.path.string() +
                       (error == another_has_it ? ", as another run is writing it" : ""));
    }
}

void remove_quietly(const std::filesystem::path& path) {
    std::error_code unknown;
    std::filesystem::remove(path, unknown);
}

std::error_code write_obstacle(const OutputFile& file) {
    std::error_code unknown;
    if (std::filesystem::is_directory(file.path, unknown)) {
        return std::make_error_code(std::errc::is_a_directory);
    }
    if (const std::error_code error = platform::write_permission(file.path);
        file.partial.empty() || (error && error != std::errc::no_such_file_or_directory)) {
        return error;
    }
    platform::File trial;
    if (const std::error_code error = trial.open(file.partial, Access::alone_or_create)) {
        return error == another_has_it && !file.resumable ? std::error_code() : error;
    }
    // A partial file with rows in it stays, since a checkpoint may refer to them.
    if (std::filesystem::file_size(file.partial, unknown) == 0) {
        remove_quietly(file.partial);
    }
    return {};
}

}  // namespace

std::filesystem::path real_path(const std::filesystem::path& path) {
    std::error_code error;
    const auto real = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
    return error ? path : real;
}

OutputFile OutputFile::at(const std::filesystem::path& path) {
    if (platform::is_device_or_pipe(path)) {
        return {path};
    }
    // A link is written through, and not replaced.
    std::error_code unknown;
    const auto real = std::filesystem::is_symlink(path, unknown) ? real_path(path) : path;
    return {real, real.string() + ".partial"};
}

void OutputFile::check_writable() const { refuse_output_on(write_obstacle(*this), *this); }

void OutputFile::remove_stale_partial() const {
    if (platform::File file; !file.open(partial, Access::alone)) {
        remove_quietly(partial);
    }
}

void OutputFile::write(std::string_view text) const {
    OutputWriter writer(*this);
    writer.append(text);
    writer.commit();
}

OutputWriter::OutputWriter(OutputFile file, std::uint64_t kept_bytes)
    : file_(std::move(file)), keep_partial_(kept_bytes > 0) {
    if (file_.partial.empty()) {
        refuse_output_on(open_.open(file_.path, Access::device), file_);
        return;
    }
    std::error_code error = open_.open(file_.partial, Access::alone_or_create);
    if (error == another_has_it && !file_.resumable) {
        file_.partial.replace_extension(std::to_string(platform::process_id()) + ".partial");
        error = open_.open(file_.partial, Access::alone_or_create);
    }
    refuse_output_on(error ? error : open_.truncate(kept_bytes), file_);
}

OutputWriter::~OutputWriter() {
    // This comes before the file is closed, since the name may then be another run's.
    if (!keep_partial_ && !file_.partial.empty()) {
        remove_quietly(file_.partial);
    }
}

void OutputWriter::append(std::string_view text) { refuse_output_on(open_.append(text), file_); }

void OutputWriter::sync() { refuse_output_on(open_.sync(), file_); }

void OutputWriter::commit() {
    if (file_.partial.empty()) {
        return;
    }
    // Otherwise a power cut could leave an empty file under the final name.
    sync();
    refuse_output_on(platform::replace_file(file_.partial, file_.path), file_);
    file_.partial.clear();
}

}  // namespace mws
