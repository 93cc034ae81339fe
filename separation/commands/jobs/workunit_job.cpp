// A workunit as a Job.
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <numeric>

#include "boinc/checkpoint_file.hpp"
#include "separation/commands/devices/gpu.hpp"
#include "separation/commands/jobs/job.hpp"
#include "separation/commands/running/checkpoints.hpp"
#include "separation/fit/mock.hpp"
#include "separation/input/star_file.hpp"
#include "separation/model/parameters.hpp"
#include "separation/workunit/model/schema.hpp"

namespace mws {
namespace {

constexpr std::size_t usual_mock_stars = 10'000;

void tell_model(const Invocation& invocation, const Model& model, std::size_t stars) {
    invocation.detail(fmt::format("Model {}{}{}: wedge {}, {} streams, convolve {}, {} stars",
                                  name_of(model.generation), model.modfit ? ", modfit" : "",
                                  model.newbg ? ", newbg" : "", model.wedge, model.streams.size(),
                                  model.convolve, stars));
    for (const Area& area : model.areas) {
        invocation.detail(fmt::format("{}: {} x {} x {} steps in r, mu and nu",
                                      &area == model.areas.data() ? "Area" : "Cut",
                                      area.magnitude.steps, area.mu.steps, area.nu.steps));
    }
}

void describe_model(const Model& model, ByteWriter& out) {
    out.text(name_of(model.generation));
    out.integer(model.modfit ? 1 : 0);
    out.integer(model.newbg ? 1 : 0);
    out.integer(model.wedge);
    out.integer(model.convolve);
    out.integer(background_members.size());
    for (const BackgroundMember& one : background_members) {
        out.real(model.background.*one.member);
    }
    out.reals(vector_of(model));
    out.integer(model.areas.size());
    for (const Area& area : model.areas) {
        for (const AreaSide& side : area_sides) {
            const Range& range = area.*side.member;
            out.real(range.min);
            out.real(range.max);
            out.integer(range.steps);
        }
    }
}

template <class Value>
std::vector<Value> of_streams(const std::vector<Value>& components) {
    return {components.begin() + 1, components.end()};
}

nlohmann::ordered_json model_report(const Model& model) {
    nlohmann::ordered_json areas = nlohmann::ordered_json::array();
    for (const Area& area : model.areas) {
        nlohmann::ordered_json& sides = areas.emplace_back();
        for (const AreaSide& side : area_sides) {
            const auto [min, max, steps] = area.*side.member;
            sides[std::string(side.key)] = {{"min", min}, {"max", max}, {"steps", steps}};
        }
    }
    const Background& background = model.background;
    return {{"generation", name_of(model.generation)},
            {"modfit", model.modfit},
            {"newbg", model.newbg},
            {"wedge", model.wedge},
            {"convolve", model.convolve},
            {"inner", background.inner},
            {"outer", background.outer},
            {"quadratic", {background.a, background.b, background.c}},
            {"streams", model.streams.size()},
            {"areas", areas},
            {"parameter_names", parameter_names(model)}};
}

class WorkunitJob final : public Job {
public:
    WorkunitJob(Invocation& invocation, const WorkunitOptions& options, ParameterFile file)
        : Job(invocation, options, vector_of(file.model),
              fmt::format("2, and 6 for each of its {} streams", file.model.streams.size())),
          file_(std::move(file)) {}

    [[nodiscard]] VectorReader open_vectors(const std::filesystem::path& path,
                                            const Warn& warn) const override {
        return {path, file_.model, warn, options_.vector_columns};
    }

    std::vector<std::size_t> write_mock(std::optional<std::size_t> count, std::uint64_t seed,
                                        const ComputeOptions& /*compute*/,
                                        TextOutput& output) const override {
        MockCatalogue mock =
            draw_mock(with_vector(file_.model, only_vector()), count.value_or(usual_mock_stars),
                      seed, progress_reporter(invocation_));
        output.append(format_star_file(mock.stars));
        return std::move(mock.components);
    }

    void pack(const std::filesystem::path& /*folder*/) const override {
        throw InputError(
            fmt::format("{} is no survey, and needs no packing", options_.parameter_file));
    }

    void load_stars(const ComputeOptions& compute) override {
        const auto cpu = cpu_for(compute);
        if (compute.gpu.emit_il) {
            print_output(emit_il(*compute.gpu.emit_il, file_.model));
            throw Answered{};
        }
        const Pulse pulse = progress_pulse(invocation_);
        stars_ = read_star_table(
            invocation_.input(options_.star_file), invocation_.warner(), options_.star_columns,
            pulse, options_.keep_other_columns ? &others_ : nullptr, invocation_.sayer());
        warn_if_outside_area(options_.star_file, stars_, file_.model, invocation_.warner());
        evaluator_ = Evaluator(file_.model, stars_, {.cpu = cpu->watched(pulse)})
                         .with_settings({compute.quadrature, cpu});
        evaluator_->warn_of_misfit(invocation_.warner());
        choose_hardware(compute.gpu);
        invocation_.detail(fmt::format("Quadrature: {}", name_of(compute.quadrature)));
        tell_model(invocation_, file_.model, stars_.size());
    }

    [[nodiscard]] const Evaluator& likelihood() const override { return evaluator_.value(); }
    [[nodiscard]] const Evaluator* grid() const override { return &likelihood(); }

    [[nodiscard]] std::unique_ptr<FitModel> fit_model(const Freedoms& freedoms) const override {
        return fit_model_of(likelihood(), stars_,
                            {with_vector(file_.model, only_vector()), space_with(freedoms)});
    }

    [[nodiscard]] ListedStars listed_stars() const override {
        ListedStars listed{
            {"l", "b", "r"}, std::vector<std::uint32_t>(stars_.size()), [this](std::size_t star) {
                return fmt::format("{},{},{}", stars_[star].l, stars_[star].b, stars_[star].r);
            }};
        std::iota(listed.rows.begin(), listed.rows.end(), 0);
        return listed;
    }

    [[nodiscard]] Separation separate(const Vector& vector, const Result& result,
                                      std::uint32_t seed,
                                      std::size_t index_in_bundle) const override {
        return mws::separate(
            file_.model.wedge, stars_,
            likelihood().watched(progress_pulse(invocation_, 1)).memberships(vector, result), seed,
            index_in_bundle);
    }

    [[nodiscard]] ResultLists result_lists() const override { return workunit_lists; }

    void add_json(nlohmann::ordered_json& report) const override {
        report["model"] = model_report(file_.model);
        report["stars"] = stars_.size();
        add_hardware_json(report);
    }

    void add_json(nlohmann::ordered_json& entry, const Result& result) const override {
        entry["background_integral"] = result.integrals.at(0);
        entry["stream_integral"] = of_streams(result.integrals);
        entry["background_likelihood"] = result.likelihoods.at(0);
        entry["stream_only_likelihood"] = of_streams(result.likelihoods);
        entry["points"] = result.points;
    }

    void describe(ByteWriter& out) const override {
        describe_model(file_.model, out);
        out.text(name_of(likelihood().settings().quadrature));
        out.integer(vectors().size());
        for (const Vector& vector : vectors()) {
            out.reals(vector);
        }
        std::uint32_t star_checksum = 0;
        for (const Star& star : stars_) {
            star_checksum = checksum_of_reals(std::array{star.l, star.b, star.r}, star_checksum);
        }
        out.integer(stars_.size());
        out.integer(star_checksum);
    }

    void describe_fit(const Freedoms& freedoms, const FitSettings& settings,
                      ByteWriter& out) const override {
        describe(out);
        describe_settings(settings, out);
        constexpr double unset = std::numeric_limits<double>::infinity();
        for (const SearchRange& range : space_with(freedoms)) {
            out.integer(range.free ? 1 : 0);
            out.real(range.min.value_or(unset));
            out.real(range.max.value_or(unset));
        }
        if (!settings.try_start) {
            out.text("no start");
        }
    }

private:
    [[nodiscard]] SearchSpace space_with(const Freedoms& freedoms) const {
        SearchSpace space = file_.search;
        for (const auto& [name, free] : freedoms) {
            set_free(space, file_.model, name, free);
        }
        return space;
    }

    void compute_on(std::shared_ptr<kernels::Backend> device) override {
        const EvaluatorSettings& settings = likelihood().settings();
        evaluator_ =
            likelihood().with_settings({settings.quadrature, settings.cpu, std::move(device)});
    }

    /// It has the file's own values.
    ParameterFile file_;
    std::vector<Star> stars_;
    std::optional<Evaluator> evaluator_;
};

}  // namespace

std::unique_ptr<Job> job_of(Invocation& invocation, const WorkunitOptions& options,
                            ParameterFile file) {
    return std::make_unique<WorkunitJob>(invocation, options, std::move(file));
}

}  // namespace mws
