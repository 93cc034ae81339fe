// Values as bytes that mean the same on every machine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace mws {

/// Stored bytes do not hold what their reader expects.
class FormatError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Integers and IEEE doubles take eight bytes, the lowest first. Lists begin with their length.
class ByteWriter {
public:
    void integer(std::uint64_t value);
    void real(double value);
    void reals(std::span<const double> values);
    void text(std::string_view value);

    [[nodiscard]] const std::string& bytes() const { return bytes_; }

private:
    std::string bytes_;
};

/// Reads what ByteWriter wrote. Throws FormatError past the end.
class ByteReader {
public:
    explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

    std::uint64_t integer();
    double real();
    std::vector<double> reals();
    std::string text();

private:
    std::string_view take(std::uint64_t size);

    std::string_view rest_;
};

}  // namespace mws
