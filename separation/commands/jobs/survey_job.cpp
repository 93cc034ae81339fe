// A survey as a Job.
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <map>
#include <nlohmann/json.hpp>

#include "separation/commands/devices/gpu.hpp"
#include "separation/commands/jobs/job.hpp"
#include "separation/commands/running/checkpoints.hpp"
#include "separation/fit/survey/fit.hpp"
#include "separation/fit/survey/mock.hpp"
#include "separation/input/mask_file.hpp"
#include "separation/input/script_tables.hpp"
#include "separation/input/star_rows.hpp"
#include "separation/input/tables/formats.hpp"
#include "separation/input/tables/row_reader.hpp"
#include "separation/likelihood/catalogue.hpp"

namespace mws {
namespace {

class SurveyJob final : public Job {
public:
    SurveyJob(Invocation& invocation, const WorkunitOptions& options, survey::Survey model)
        : Job(invocation, options, vector_of(model), "--json lists their names"),
          model_(std::move(model)) {
        if (options.model.newbg || options.model.generation) {
            invocation.warn(
                "--newbg and --model have no effect on a survey, whose file names its components");
        }
        for (const survey::Field& field : model_.fields) {
            // No output replaces a table, whether or not it is read. A mock may supply a missing
            // one.
            if (std::error_code absent; std::filesystem::exists(field.stars, absent)) {
                invocation.input(field.stars);
            }
        }
    }

    [[nodiscard]] VectorReader open_vectors(const std::filesystem::path& path,
                                            const Warn& warn) const override {
        return {path, parameter_table(model_), warn, options_.vector_columns};
    }

    std::vector<std::size_t> write_mock(std::optional<std::size_t> count, std::uint64_t seed,
                                        const ComputeOptions& compute,
                                        TextOutput& output) const override {
        survey::Mock mock = draw_mock(with_vector(model_, only_vector()), count, seed,
                                      *cpu_for(compute), progress_reporter(invocation_));
        const Pulse pulse = progress_pulse(invocation_, 1);
        output.append(fmt::format("l,b,{},field,component\n", depth_title()));
        for (std::size_t at = 0; const survey::ObservedStar& star : mock.stars) {
            pulse();
            output.append(fmt::format(
                "{},{},{},{},{}\n", star.l, star.b, listed_depth(model_.fields, star),
                model_.fields[star.field].name, model_.components[mock.components[at++]].name));
        }
        return std::move(mock.components);
    }

    void pack(const std::filesystem::path& folder) const override {
        // The content of each file, by its new name.
        std::map<std::string, std::string> files;
        const WorkunitOptions usual;
        survey::Survey packed = with_vector(model_, only_vector());
        if (options_.names_stars) {
            files[usual.star_file] =
                plain_table(invocation_.input(options_.star_file), packed.fields,
                            survey::keyed_columns(options_.star_columns));
        } else if (share_one_table(packed.fields)) {
            files["stars-1.txt"] = plain_table(invocation_.input(packed.fields[0].stars),
                                               packed.fields, packed.fields[0].columns);
        }
        const bool one_table = !files.empty();
        for (std::size_t number = 1; survey::Field & field : packed.fields) {
            if (one_table) {
                field.stars = options_.names_stars ? "" : "stars-1.txt";
            } else if (!field.stars.empty()) {
                const auto source = invocation_.input(field.stars);
                field.stars = fmt::format("stars-{}.txt", number);
                files[field.stars] = plain_table(source, {&field, 1}, field.columns);
            }
            if (survey::Footprint& footprint = field.footprint; footprint.pixels) {
                footprint.pixel_file = fmt::format("pixels-{}.txt", number);
                files[footprint.pixel_file] = survey::format_mask_file(*footprint.pixels);
            }
            ++number;
        }
        std::size_t tables = 0;
        const survey::WriteTable add_table = [&](const std::string& label, std::string text) {
            return files.emplace(fmt::format("{}-{}.txt", label, ++tables), std::move(text))
                .first->first;
        };
        files[usual.parameter_file] = format_survey_file(packed, ".", add_table, true);

        // All are claimed before any is written, so that none overwrites an input.
        std::filesystem::create_directories(folder);
        std::vector<OutputFile> outputs;
        outputs.reserve(files.size());
        for (const auto& [name, content] : files) {
            outputs.push_back(invocation_.output((folder / name).string()));
        }
        for (std::size_t at = 0; const auto& [name, content] : files) {
            outputs[at++].write(content);
        }
    }

    void load_stars(const ComputeOptions& compute) override {
        const auto cpu = cpu_for(compute);
        if (compute.gpu.emit_il) {
            throw InputError("--emit-il is for a workunit; a survey has no IL kernel");
        }
        const Pulse pulse = progress_pulse(invocation_);
        read_stars(pulse);
        const std::size_t rows = stars_.size();
        const auto release = [&] {
            if (!options_.keep_other_columns) {
                stars_ = std::vector<survey::ObservedStar>();
            }
        };
        evaluator_ = survey::Evaluator(model_, stars_, cpu->watched(pulse), release)
                         .with_settings({compute.quadrature, cpu});
        choose_hardware(compute.gpu);
        if (const std::string& left_out = evaluator_->left_out(); !left_out.empty()) {
            invocation_.say(left_out);
        }
        evaluator_->warn_of_misfit(invocation_.warner());
        for (std::size_t field = 0; field < model_.fields.size(); ++field) {
            invocation_.detail(fmt::format("Field {}: {} stars in {:.2f} square degrees",
                                           model_.fields[field].name, stars_in(field),
                                           square_degrees(field)));
        }
        invocation_.detail(fmt::format("Survey: {} components; {} of {} stars count",
                                       model_.components.size(), likelihood().star_count(), rows));
    }

    [[nodiscard]] const survey::Evaluator& likelihood() const override {
        return evaluator_.value();
    }

    [[nodiscard]] std::unique_ptr<FitModel> fit_model(const Freedoms& freedoms) const override {
        survey::Survey start = with_vector(model_, only_vector());
        for (const auto& [name, free] : freedoms) {
            set_free(start, name, free);
        }
        return fit_model_of(likelihood().with_model(std::move(start)));
    }

    [[nodiscard]] ListedStars listed_stars() const override {
        return {{"l", "b", depth_title(), "field"},
                likelihood().kept(),
                [this, fields = likelihood().kept_fields()](std::size_t at) {
                    const survey::ObservedStar& star = stars_[likelihood().kept()[at]];
                    return fmt::format("{},{},{},{}", star.l, star.b,
                                       listed_depth(model_.fields, star),
                                       model_.fields[fields[at]].name);
                }};
    }

    [[nodiscard]] Separation separate(const Vector& /*vector*/, const Result& /*result*/,
                                      std::uint32_t /*seed*/,
                                      std::size_t /*index_in_bundle*/) const override {
        throw InputError("--output is for a workunit; `members` separates a survey's stars");
    }

    [[nodiscard]] ResultLists result_lists() const override { return survey_lists; }

    void add_json(nlohmann::ordered_json& report) const override {
        nlohmann::ordered_json model = {{"sun_distance", model_.sun_distance}};
        for (std::size_t field = 0; field < model_.fields.size(); ++field) {
            model["fields"].push_back({{"name", model_.fields[field].name},
                                       {"stars", stars_in(field)},
                                       {"square_degrees", square_degrees(field)}});
        }
        for (const survey::Component& component : model_.components) {
            model["components"].push_back(
                {{"name", component.name}, {"kind", component.kind->name}});
        }
        model["parameter_names"] = column(parameter_table(model_), &Parameter::name);
        report["model"] = model;
        report["stars"] = likelihood().star_count();
        add_hardware_json(report);
    }

    void add_json(nlohmann::ordered_json& entry, const Result& result) const override {
        entry["log_likelihood"] =
            result.failed()
                ? nullptr
                : nlohmann::ordered_json(result.search_likelihood * likelihood().log_scale());
        entry["expected"] = result.expected_stars;
        entry["shares"] = result.shares;
    }

    void describe(ByteWriter& out) const override {
        out.text("survey " + survey::digest_of(likelihood()));
        out.text(name_of(likelihood().settings().quadrature));
        out.reals(vector_of(model_));
        for (const Vector& vector : vectors()) {
            out.reals(vector);
        }
    }

    void describe_fit(const Freedoms& freedoms, const FitSettings& settings,
                      ByteWriter& out) const override {
        describe(out);
        out.text(fit_model(freedoms)->digest());
        describe_settings(settings, out);
        out.integer(settings.max_free);
    }

private:
    void compute_on(std::shared_ptr<kernels::Backend> device) override {
        const EvaluatorSettings& settings = likelihood().settings();
        evaluator_ =
            likelihood().with_settings({settings.quadrature, settings.cpu, std::move(device)});
    }

    [[nodiscard]] const char* depth_title() const {
        return lists_distances(model_.fields) ? "distance" : "magnitude";
    }

    /// The table of those fields as text that every build reads. It sets their `columns` to suit.
    [[nodiscard]] std::string plain_table(const std::filesystem::path& path,
                                          std::span<survey::Field> fields,
                                          const std::map<std::string, std::string>& columns) const {
        StarRequest request = star_request(fields, columns);
        const auto table = open_star_table(path, request);
        request = request_for(*table, request);
        const bool is_text = table_format(RowReader(path).ahead()) == TableFormat::text;
        std::string text;
        if (is_text) {
            std::ifstream file(path, std::ios::binary);
            text.assign(std::istreambuf_iterator<char>(file), {});
        } else {
            const bool spreads =
                request.columns.contains("spread") || request.columns.contains("distance_error");
            const bool weights = request.columns.contains("weight");
            text = fmt::format("l,b,magnitude,field{}{}\n", spreads ? ",spread" : "",
                               weights ? ",weight" : "");
            for (const auto& [l, b, magnitude, field, spread, weight] : survey::stars_in(
                     *table, fields, request, {invocation_.warner(), invocation_.sayer()})) {
                text += fmt::format("{},{},{},{}{}{}\n", l, b, magnitude,
                                    field < fields.size() ? fields[field].name : "",
                                    spreads ? fmt::format(",{}", spread) : "",
                                    weights ? fmt::format(",{}", weight) : "");
            }
            request.columns.clear();
            for (const auto& [key, has] : {std::pair{"spread", spreads}, {"weight", weights}}) {
                if (has) {
                    request.columns[key] = key;
                }
            }
        }
        for (survey::Field& field : fields) {
            field.columns = request.columns;
        }
        return text;
    }

    void read_stars(const Pulse& pulse) {
        OtherColumns* const others = options_.keep_other_columns ? &others_ : nullptr;
        if (!options_.names_stars) {
            if (!options_.star_columns.empty()) {
                throw InputError(
                    "--columns is for the table of -s; a field of a survey has `columns` of its "
                    "own");
            }
            const survey::Sources sources{
                .resolve = [&](const std::string& name) { return invocation_.input(name); }};
            stars_ = survey::read_stars(model_, invocation_.warner(), sources, pulse, others,
                                        invocation_.sayer());
            return;
        }
        StarRequest request =
            star_request(model_.fields, survey::keyed_columns(options_.star_columns));
        const auto table = open_star_table(invocation_.input(options_.star_file), request);
        request = request_for(*table, request);
        stars_ = survey::stars_in(*table, model_.fields, request,
                                  {invocation_.warner(), invocation_.sayer(), pulse, others});
        // A model that is written out must name the stars that it was fitted to.
        for (survey::Field& field : model_.fields) {
            field.stars = options_.star_file;
            field.columns = request.columns;
        }
    }

    [[nodiscard]] std::size_t stars_in(std::size_t field) const {
        return likelihood().catalogue().detections()[field].star_count();
    }
    [[nodiscard]] double square_degrees(std::size_t field) const {
        return degrees(degrees(likelihood().catalogue().areas()[field]));
    }

    /// It has the file's own values.
    survey::Survey model_;
    /// All the rows of its tables, also those that do not count. Only `members` keeps them.
    std::vector<survey::ObservedStar> stars_;
    std::optional<survey::Evaluator> evaluator_;
};

}  // namespace

std::unique_ptr<Job> job_of(Invocation& invocation, const WorkunitOptions& options,
                            survey::Survey model) {
    return std::make_unique<SurveyJob>(invocation, options, std::move(model));
}

}  // namespace mws
