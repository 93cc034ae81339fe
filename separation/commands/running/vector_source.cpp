#include "separation/commands/running/vector_source.hpp"

#include <algorithm>

#include "boinc/checkpoint_file.hpp"
#include "common/error.hpp"

namespace mws {

VectorSource::VectorSource(std::vector<Vector> bundle)
    : waiting_(std::move(bundle)), total_(waiting_.size()) {}

VectorSource::VectorSource(const std::filesystem::path& path, const Job& job, const Warn& warn,
                           Pulse pulse)
    : pulse_(std::move(pulse)), file_(job.open_vectors(path, warn)) {
    if (std::error_code unknown; std::filesystem::is_regular_file(path, unknown)) {
        total_ = 0;
        VectorReader whole = job.open_vectors(path, {});
        for (Vector vector; whole.next(vector); ++*total_) {
            pulse_();
            checksum_ = checksum_of_reals(vector, checksum_);
        }
    }
    if (peek(1).empty()) {
        throw InputError(path.string() + ": the file holds no vectors");
    }
}

std::span<const Vector> VectorSource::peek(std::size_t count) {
    for (Vector vector; file_ && waiting_.size() < count && file_->next(vector);) {
        waiting_.push_back(vector);
    }
    return std::span(waiting_).first(std::min(count, waiting_.size()));
}

void VectorSource::drop(std::uint64_t count) {
    const std::size_t held = std::min<std::uint64_t>(count, waiting_.size());
    waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(held));
    for (std::uint64_t left = count - held; left > 0; --left) {
        pulse_();
        file_->skip(1);
    }
}

}  // namespace mws
