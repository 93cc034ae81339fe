// Small workunits, one for each kind of background, with the results that the original printed:
// version 1.02 for `classic` and 1.46 for the others.
#include <iterator>

#include "separation/commands/validation/reference_check.hpp"

namespace mws {
namespace {

/// The first rows of data/synthetic/stars-north.txt.
constexpr Star self_test_stars[] = {
    {253.721830, 68.009138, 23.549161}, {12.168272, 53.965045, 32.510948},
    {248.663345, 66.674342, 29.565751}, {17.331744, 45.913259, 13.363045},
    {254.282133, 67.936310, 5.395051},  {10.235823, 53.834453, 9.514620},
    {258.986178, 71.001129, 32.966274}, {17.861597, 42.935409, 19.932102},
    {3.937660, 59.716233, 8.883135},    {15.217735, 44.853393, 3.724156},
    {222.479372, 38.356678, 16.346555}, {18.843372, 41.667954, 20.097408},
    {2.549131, 61.553453, 32.024355},   {316.835385, 75.268623, 22.666545},
    {305.646556, 74.187043, 11.611301}, {329.078005, 73.379161, 27.245832},
    {221.707116, 32.775866, 35.314798}, {244.442479, 66.325870, 4.584389},
    {15.507382, 43.716236, 43.268984},  {322.043169, 74.406490, 6.875438},
    {223.103574, 38.305169, 27.466858}};

/// The fast rules get a grid that is fine enough for them to apply, and the full sum a coarse one.
Model with_self_test_area(Model model, Quadrature quadrature) {
    const bool fine = quadrature == Quadrature::fast;
    model.wedge = 15;
    model.convolve = fine ? 120 : 30;
    model.streams = {{-1.8, 180.1, 27.56, -1.905, -0.14, 3.34},
                     {-1.38, 192.2, 37, 1.522, -0.193, 9.17}};
    model.areas = {
        {{16, 22.5, fine ? 70 : 10}, {135, 240, fine ? 80 : 12}, {-1.25, 1.25, fine ? 16 : 4}},
        {{16, 22.5, 10}, {197, 199, 4}, {0.4, 1.25, 4}}};
    return model;
}

}  // namespace

int run_self_test(Invocation& invocation, const ComputeOptions& options) {
    ReferenceCheck check(invocation, options);
    const auto run = [&](const char* name, Quadrature quadrature, const Model& kind,
                         const Result& expected) {
        const Model model = with_self_test_area(kind, quadrature);
        check.run({name,
                   model,
                   {std::begin(self_test_stars), std::end(self_test_stars)},
                   {vector_of(model)},
                   {expected}},
                  quadrature);
    };
    const Model production{.modfit = true, .background = {0.998, 0.56}};
    run("disk, fast", Quadrature::fast, production,
        {-2.930736386165989,
         {0.000157630986695, 32.700446747852197, 112.870799651591355},
         {-3.095786544973877, -8.367919892234539, -4.810920587867143}});
    run("classic, fast", Quadrature::fast,
        {.generation = Generation::classic, .background = {0, 0.63, 16.7}},
        {-2.934938416016766,
         {0.000368334906805, 146.801662643897458, 754.912734677609592},
         {-3.064007820400028, -7.923067820942768, -4.825191639082465}});
    run("disk, full", Quadrature::full, production,
        {-2.932562046608010,
         {0.000157505248165, 33.130225452540074, 116.062694442032992},
         {-3.095438686438742, -8.373579885916520, -4.823009476612222}});
    run("general exponents, full", Quadrature::full, {.background = {0.998, 0.56, 12, 1.25, 0.75}},
        {-2.925101410824330,
         {0.000630210247943, 82.511625594154026, 430.500776153056336},
         {-3.065541045193273, -7.928124495185934, -4.836541331387339}});
    run("broken power law, full", Quadrature::full,
        {.newbg = true, .background = {1, 0.56, 12, 2.5, 4}},
        {-2.959734178824022,
         {5.409442387261002, 82.511625594154040, 430.500776153056449},
         {-3.188288137053597, -7.928124495185934, -4.836541331387339}});
    return check.finish();
}

}  // namespace mws
