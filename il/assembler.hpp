// Writes double-precision arithmetic as IL, with only the instructions that every target has.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

namespace mws::il {

/// A double in one half of a register.
struct Real {
    std::string name;
    bool upper = false;
    bool negated = false;

    [[nodiscard]] std::string source() const;
    [[nodiscard]] std::string destination() const;
};

Real operator-(Real value);

/// Every result gets a register of its own. The driver's compiler maps them to real ones.
class Assembler {
public:
    void line(std::string_view text);
    void emit(std::string_view opcode, std::initializer_list<std::string_view> operands);
    std::string new_register();
    /// Emits an instruction whose result is one word, and returns that word as a source.
    std::string word(std::string_view opcode, std::initializer_list<std::string_view> sources);

    /// A literal, as a source with the value in every lane.
    std::string integer(std::uint32_t value);
    Real real(double value);

    Real add(const Real& a, const Real& b);
    Real mul(const Real& a, const Real& b);
    /// a * b + c, fused or not as the chip pleases.
    Real mad(const Real& a, const Real& b, const Real& c);

    // These two refine a float estimate, so `a` must be within a float's normal range.
    Real reciprocal(const Real& a);
    Real reciprocal_root(const Real& a);
    /// 2^a for a up to 1023, and not `negated`. It is 0 below -1021, to keep clear of denormals.
    Real exp2(const Real& a);

    [[nodiscard]] const std::string& literals() const { return literals_; }
    [[nodiscard]] const std::string& body() const { return body_; }

private:
    std::string literal(std::uint64_t bits);
    /// Emits an instruction whose result is a double.
    Real pair(std::string_view opcode, std::initializer_list<std::string_view> sources);
    std::string with_result(std::string_view opcode, std::string_view mask,
                            std::initializer_list<std::string_view> sources);
    Real estimate(std::string_view opcode, const Real& a);
    Real exp2_of_fraction(const Real& fraction);

    std::string literals_;
    std::string body_;
    std::map<std::uint64_t, std::string> literal_names_;
    unsigned registers_ = 0;
};

}  // namespace mws::il
