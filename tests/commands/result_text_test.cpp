#include "separation/commands/reports/result_text.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

namespace mws {
namespace {

using testing::HasSubstr;

TEST(Tags, AreSpacedAsTheOriginals) {
    const Result result{-3.25, {0.5, 82, 21}, {-3, -7, -std::nan("")}};
    EXPECT_THAT(
        format_tags("app", 14, std::vector{result, result}),
        testing::EndsWith(
            "<search_likelihood> -3.250000000000000 </search_likelihood>\n"
            "<background_integral1> 0.500000000000000 </background_integral1>\n"
            "<stream_integral1>  82.000000000000000  21.000000000000000 </stream_integral1>\n"
            "<background_likelihood1> -3.000000000000000 </background_likelihood1>\n"
            "<stream_only_likelihood1>  -7.000000000000000  nan </stream_only_likelihood1>\n"
            "<search_likelihood1> -3.250000000000000 </search_likelihood1>\n"));
}

TEST(Tags, ThatAValidatorNeedsSurviveTheClientsCut) {
    const std::vector<Result> results(returned_vectors, {failed_likelihood, {1, 2}, {3, 4}});
    const std::string text = format_tags("app", 8, results);
    const std::string returned = text.substr(text.size() - returned_stderr_bytes);
    EXPECT_THAT(returned, HasSubstr(fmt::format("<number_WUs> {} <", results.size())));
    EXPECT_THAT(returned, HasSubstr("<search_likelihood> "));
    EXPECT_THAT(returned, HasSubstr(fmt::format("<search_likelihood{}> ", results.size() - 1)));
    EXPECT_THAT(text, HasSubstr("<background_integral> "));
}

}  // namespace
}  // namespace mws
