#include "common/bytes.hpp"

#include <bit>

namespace mws {

namespace {
constexpr std::size_t word_bytes = 8;
}

void ByteWriter::integer(std::uint64_t value) {
    for (std::size_t i = 0; i < word_bytes; ++i) {
        bytes_.push_back(static_cast<char>(value >> (8 * i)));
    }
}

void ByteWriter::real(double value) { integer(std::bit_cast<std::uint64_t>(value)); }

void ByteWriter::reals(std::span<const double> values) {
    integer(values.size());
    for (const double value : values) {
        real(value);
    }
}

void ByteWriter::text(std::string_view value) {
    integer(value.size());
    bytes_ += value;
}

std::string_view ByteReader::take(std::uint64_t size) {
    if (size > rest_.size()) {
        throw FormatError("it ends too soon");
    }
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
}

std::uint64_t ByteReader::integer() {
    const std::string_view word = take(word_bytes);
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < word_bytes; ++i) {
        value |= std::uint64_t{static_cast<unsigned char>(word[i])} << (8 * i);
    }
    return value;
}

double ByteReader::real() { return std::bit_cast<double>(integer()); }

std::vector<double> ByteReader::reals() {
    // The list grows as it is read, so that a wrong length cannot ask for much memory.
    std::vector<double> values;
    for (std::uint64_t left = integer(); left > 0; --left) {
        values.push_back(real());
    }
    return values;
}

std::string ByteReader::text() { return std::string(take(integer())); }

}  // namespace mws
