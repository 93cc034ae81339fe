// The evaluation against a scripted client and a device that fails.
#include "separation/commands/running/evaluation.hpp"
#include "kernels/routine.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace mws {
namespace {

struct ScriptedClient final : Client {
    Assignment given;
    std::size_t stop_at_poll = 0;
    std::vector<double> fractions;
    std::string printed;

    [[nodiscard]] const Assignment& assignment() const override { return given; }
    [[nodiscard]] std::filesystem::path resolve(const std::string& name) const override {
        return MWS_SOURCE_DIR "/data/synthetic/" + name;
    }
    void report_progress(double fraction, std::string_view /*note*/) override {
        fractions.push_back(fraction);
    }
    void print(std::string_view text) override { printed += text; }
    void print_once(std::string_view text) override { print(text); }
    void defer_stops() override {}
    bool must_stop() override { return fractions.size() == stop_at_poll; }
    bool checkpoint_due() override { return false; }
    void checkpoint_done() override {}
    int finish(int status) override { return status; }
    int finish_stopped() override { return 0; }
};

/// The CPU, until its calls run out.
struct FailingDevice final : kernels::Backend {
    explicit FailingDevice(int calls) : calls_left(calls) {}
    kernels::CpuBackend cpu{kernels::choose_cpu_path(), 1};
    int calls_left;

    kernels::Backend& working() {
        if (calls_left-- <= 0) {
            throw kernels::BackendError("the card fell out");
        }
        return cpu;
    }
    [[nodiscard]] std::size_t batch_size() const override { return 1; }
    std::vector<kernels::Outcome> run(const kernels::Workload& workload,
                                      std::span<const kernels::Arguments> batch) override {
        return working().run(workload, batch);
    }
    std::vector<double> sum_strips(const kernels::StripeFrame& frame, const kernels::Patch& grid,
                                   const kernels::Densities& densities, std::uint64_t first,
                                   std::size_t count) override {
        return working().sum_strips(frame, grid, densities, first, count);
    }
    std::vector<double> sum_plans(const kernels::StripeFrame& frame,
                                  std::span<const kernels::Density> densities,
                                  const kernels::Planner& planner) override {
        return working().sum_plans(frame, densities, planner);
    }
    std::vector<kernels::StarSums> score_stars(
        const std::shared_ptr<const kernels::StarField>& stars,
        std::span<const kernels::Mixture> mixtures, const kernels::StarRequest& request) override {
        return working().score_stars(stars, mixtures, request);
    }
};

/// A bundle of three vectors over an area and a cut, in the shortest slices.
struct Task {
    explicit Task(Quadrature quadrature, bool boinc = true) {
        client->given.boinc = boinc;
        OptionTable table("", "", "");
        invocation.add_checkpoint_options(table);
        invocation.start(table, std::vector<std::string>{"--checkpoint-interval", "0"});
        WorkunitOptions options{"disk-lua.lua", "stars-north.txt"};
        Vector vector = load_model(invocation, options)->only_vector();
        for (const double q : {vector[1], 0.7, 0.9}) {
            vector[1] = q;
            for (const double value : vector) {
                options.model.script_arguments.push_back(fmt::format("{}", value));
            }
        }
        job = load(invocation, options, {.threads = 1, .quadrature = quadrature});
        // Loading polls too.
        client->fractions.clear();
    }

    void use_device(int calls, bool with_checkpoints = true) const {
        job->use_device({.backend = std::make_shared<FailingDevice>(calls), .name = "a card"},
                        with_checkpoints);
    }

    std::vector<double> run() {
        VectorSource vectors(job->vectors());
        Evaluation evaluation(invocation, *job, vectors, nullptr);
        std::vector<double> values;
        for (const Result& result : evaluation.run().tagged) {
            values.push_back(result.search_likelihood);
            values.insert(values.end(), result.integrals.begin(), result.integrals.end());
        }
        return values;
    }

    ScriptedClient* client = new ScriptedClient;
    Invocation invocation{std::unique_ptr<Client>(client)};
    std::unique_ptr<Job> job;
};

class EvaluationTest : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_NE(mkdtemp(folder_.data()), nullptr);
        std::filesystem::current_path(folder_);
    }
    void TearDown() override {
        std::filesystem::current_path(home_);
        std::filesystem::remove_all(folder_);
    }

private:
    std::filesystem::path home_ = std::filesystem::current_path();
    std::string folder_ = testing::TempDir() + "evaluation-XXXXXX";
};

TEST_F(EvaluationTest, ProgressRisesEvenlyOverAreasAndVectors) {
    Task task(Quadrature::full);
    task.run();
    double before = 0;
    for (const double fraction : task.client->fractions) {
        EXPECT_GE(fraction, before);
        EXPECT_LT(fraction, before + 0.03);
        before = fraction;
    }
    EXPECT_EQ(before, 1);
}

TEST_F(EvaluationTest, UnderBoincTheCpuCarriesOnFromAFailedDevice) {
    for (const auto& [quadrature, calls] :
         {std::pair{Quadrature::fast, 3}, {Quadrature::full, 9}}) {
        Task task(quadrature);
        task.use_device(calls);
        EXPECT_EQ(task.run(), Task(quadrature).run());
        EXPECT_THAT(task.client->printed, testing::ContainsRegex("fell out.*on the CPU"));
        EXPECT_TRUE(std::ranges::is_sorted(task.client->fractions));
    }
}

TEST_F(EvaluationTest, StandaloneAFailedDeviceIsAnError) {
    Task task(Quadrature::fast, false);
    task.use_device(3);
    EXPECT_THAT([&] { task.run(); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("fell out")));
}

TEST_F(EvaluationTest, AStoppedTaskGoesOnWhereItWas) {
    const std::vector<double> whole = Task(Quadrature::fast).run();
    Task first(Quadrature::fast);
    first.use_device(100);
    first.client->stop_at_poll = 2;
    EXPECT_THROW(first.run(), Stopped);

    Task second(Quadrature::fast);
    EXPECT_EQ(second.run(), whole);
    EXPECT_EQ(second.client->fractions.front(), first.client->fractions.back());
}

TEST_F(EvaluationTest, NoCheckpointIsTakenWhereNoneIsWanted) {
    Task task(Quadrature::full);
    task.use_device(1000, false);
    task.client->stop_at_poll = 2;
    EXPECT_THROW(task.run(), Stopped);
    EXPECT_TRUE(std::filesystem::is_empty("."));
}

}  // namespace
}  // namespace mws
