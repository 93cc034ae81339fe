#include "separation/model/model.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "common/error.hpp"

namespace mws {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;

Model one_stream(Generation generation) {
    return {.generation = generation,
            .wedge = 15,
            .streams = {Stream{}},
            .areas = {{{16, 22.5, 70}, {135, 240, 80}, {-1.25, 1.25, 16}}}};
}

TEST(Model, AVectorStartsAsItsGenerationSays) {
    const Vector vector{0.9, 0.5, -1, 180, 20, 1, 2, 3};
    const Model disk = with_vector(one_stream(Generation::disk), vector);
    EXPECT_EQ(disk.background, (Background{.weight = 0.9, .q = 0.5}));
    EXPECT_THAT(disk.streams, ElementsAre(Stream{-1, 180, 20, 1, 2, 3}));
    EXPECT_EQ(vector_of(disk), vector);
    EXPECT_THAT(parameter_names(disk),
                ElementsAre("h", "q", "stream1.epsilon", "stream1.mu", "stream1.r", "stream1.theta",
                            "stream1.phi", "stream1.sigma"));

    const Model classic = with_vector(one_stream(Generation::classic), vector);
    EXPECT_EQ(classic.background, (Background{.q = 0.9, .r0 = 0.5}));
    EXPECT_EQ(vector_of(classic), vector);
    EXPECT_THROW(with_vector(classic, Vector(7)), InputError);
}

TEST(Model, FaultsNameTheirCause) {
    const Model sound = one_stream(Generation::disk);
    EXPECT_EQ(values_fault(sound), std::nullopt);
    EXPECT_EQ(structure_fault(sound), std::nullopt);
    const auto fault_after = [&](auto change) {
        Model model = sound;
        change(model);
        return values_fault(model) ? values_fault(model) : structure_fault(model);
    };
    const auto names = [](const char* cause) { return Optional(HasSubstr(cause)); };
    EXPECT_THAT(fault_after([](Model& m) { m.background.q = 0; }), names("q is 0"));
    EXPECT_THAT(fault_after([](Model& m) { m.background.weight = 1.5; }), names("1.5"));
    EXPECT_THAT(fault_after([](Model& m) { m.streams[0].sigma = 0; }), names("stream 1: sigma"));
    EXPECT_THAT(fault_after([](Model& m) { m.streams[0].mu = NAN; }), names("mu is nan"));
    EXPECT_THAT(fault_after([](Model& m) { m.streams.resize(65); }), names("65 streams"));
    EXPECT_THAT(fault_after([](Model& m) { m.areas.clear(); }), names("no area"));
    EXPECT_THAT(fault_after([](Model& m) { m.areas[0].mu.steps = 0; }), names("mu has 0 steps"));
    EXPECT_THAT(fault_after([](Model& m) { m.areas[0].nu.max = 91; }), names("nu runs"));
    EXPECT_THAT(fault_after([](Model& m) { m.convolve = 0; }), names("convolve"));
}

}  // namespace
}  // namespace mws
