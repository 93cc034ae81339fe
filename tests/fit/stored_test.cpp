// The samples were written by release 2.0.0, and every later release must read them.
#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <sstream>

#include "common/error.hpp"
#include "separation/fit/report.hpp"

namespace mws {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string stored_sample(const std::string& name) {
    std::ostringstream text;
    text << std::ifstream(MWS_SOURCE_DIR "/tests/fit/samples/" + name).rdbuf();
    return text.str();
}

FitReport sample_report() { return parse_report_json(stored_sample("report-1.json"), "sample"); }

TEST(Stored, OpensASearchStateOfVersion1) {
    const SearchState state = parse_search_state(stored_sample("search-state-1.json"));
    EXPECT_EQ(state.rounds, 2U);
    EXPECT_EQ(state.population.at(0).vector.size(), 8U);
    EXPECT_EQ(parse_search_state(format_search_state(state)), state);
}

TEST(Stored, OpensAReportOfVersion1) {
    const FitReport report = sample_report();
    EXPECT_EQ(report.names.at(7), "stream1.sigma");
    EXPECT_EQ(report.status.at(0), ParameterStatus::fixed);
    EXPECT_TRUE(std::isnan(report.errors.at(1)));
    EXPECT_EQ(format_report_json(report), stored_sample("report-1.json"));
}

TEST(Stored, RefusesDamagedAndNewerReports) {
    const std::string sample = stored_sample("report-1.json");
    const auto with = [&](const std::string& from, const std::string& to) {
        return std::string(sample).replace(sample.find(from), from.size(), to);
    };
    for (const std::string& text :
         {sample.substr(0, sample.size() / 2), std::string("[]"),
          with("\"version\": 1", "\"version\": 2"), with("\"errors\": [", "\"errors\": [1,"),
          with("\"fixed\"", "\"loose\"")}) {
        EXPECT_THAT([&] { parse_report_json(text, "a.json"); },
                    ThrowsMessage<InputError>(HasSubstr("a.json")));
    }
}

TEST(Merge, KeepsTheBestAndListsAllAcrossMerges) {
    const FitReport middle = sample_report();
    FitReport best = middle;
    best.search_likelihood += 0.01;
    best.seed = 77;
    FitReport worst = middle;
    worst.search_likelihood -= 0.01;

    const FitReport first = merge_reports({{"worst", worst}, {"best", best}});
    const FitReport all = merge_reports(
        {{"middle", middle}, {"first", parse_report_json(format_report_json(first), "")}});
    EXPECT_EQ(all.seed, 77U);
    ASSERT_EQ(all.merged.size(), 3U);
    EXPECT_EQ(all.merged[1].source, "middle");
    EXPECT_THAT(format_report_table(all), HasSubstr("1 of 3 fits reached"));
}

TEST(Merge, RefusesAnotherWorkunit) {
    FitReport other = sample_report();
    other.workunit = "0";
    EXPECT_THROW(merge_reports({{"a", sample_report()}, {"b", other}}), InputError);
}

}  // namespace
}  // namespace mws
