// What a command line names: a model, its vectors and its stars. The commands work through this
// interface, and the file formats that differ between a survey and a workunit stay behind it.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/bytes.hpp"
#include "separation/analysis/fit_model.hpp"
#include "separation/commands/devices/gpu.hpp"
#include "separation/commands/options/workunit_options.hpp"
#include "separation/commands/reports/result_text.hpp"
#include "separation/commands/reports/text_output.hpp"
#include "separation/commands/running/invocation.hpp"
#include "separation/input/survey/survey_file.hpp"
#include "separation/input/vector_file.hpp"

namespace mws {

/// The stars that count, as `members` lists them.
struct ListedStars {
    /// The titles of the columns that say where a star is.
    std::vector<std::string> titles;
    /// Each star's row in the tables that were read.
    std::vector<std::uint32_t> rows;
    /// Those columns as CSV, for a star's place in `rows`.
    std::function<std::string(std::size_t star)> position;
};

/// The invocation must outlive it.
class Job {
public:
    virtual ~Job() = default;
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;

    /// The command line's vectors, or else the file's one.
    [[nodiscard]] const std::vector<Vector>& vectors() const { return vectors_; }
    /// Throws InputError if the command line gave a bundle.
    [[nodiscard]] const Vector& only_vector() const;
    [[nodiscard]] virtual VectorReader open_vectors(const std::filesystem::path& path,
                                                    const Warn& warn) const = 0;
    /// Writes a mock catalogue, and returns each star's component.
    virtual std::vector<std::size_t> write_mock(std::optional<std::size_t> count,
                                                std::uint64_t seed, const ComputeOptions& compute,
                                                TextOutput& output) const = 0;
    /// Copies the model and the tables that it names into that folder.
    virtual void pack(const std::filesystem::path& folder) const = 0;

    /// Reads the stars, opens a device if one is wanted, and says which path or device will run.
    /// All that follows needs it.
    virtual void load_stars(const ComputeOptions& compute) = 0;
    [[nodiscard]] virtual const Likelihood& likelihood() const = 0;
    /// It starts from only_vector.
    [[nodiscard]] virtual std::unique_ptr<FitModel> fit_model(const Freedoms& freedoms) const = 0;
    [[nodiscard]] virtual ListedStars listed_stars() const = 0;
    /// Empty unless the options ask for them.
    [[nodiscard]] const OtherColumns& other_columns() const { return others_; }
    /// The original's labels for a vector, which is the one at that index of its bundle.
    [[nodiscard]] virtual Separation separate(const Vector& vector, const Result& result,
                                              std::uint32_t seed,
                                              std::size_t index_in_bundle) const = 0;
    /// The evaluator whose full grid can be summed in steps, if there is a grid.
    [[nodiscard]] virtual const Evaluator* grid() const { return nullptr; }

    [[nodiscard]] virtual ResultLists result_lists() const = 0;
    /// Adds "model", "stars" and "path" to the report of --json.
    virtual void add_json(nlohmann::ordered_json& report) const = 0;
    /// Adds what that result has for each component.
    virtual void add_json(nlohmann::ordered_json& entry, const Result& result) const = 0;

    /// For SavedWork::describe_inputs: the model, the stars, the vectors and the quadrature.
    virtual void describe(ByteWriter& out) const = 0;
    /// The same with all else that decides the rounds of a fit.
    virtual void describe_fit(const Freedoms& freedoms, const FitSettings& settings,
                              ByteWriter& out) const = 0;
    /// Scores on that device from now on.
    void use_device(OpenedDevice&& device, bool with_checkpoints);
    /// False while a device is in use and the user wants no checkpoints with one.
    [[nodiscard]] bool may_checkpoint() const { return !device_ || checkpoints_on_device_; }

    /// Under BOINC, says that the device failed and moves the work to the CPU. Standalone, throws.
    void fall_back_to_cpu(const kernels::BackendError& error);
    /// Calls `step`, and again after fall_back_to_cpu if the device fails.
    template <class Step>
    auto with_cpu_fallback(const Step& step) {
        try {
            return step();
        } catch (const kernels::BackendError& error) {
            fall_back_to_cpu(error);
        }
        return step();
    }

protected:
    /// `own` is the file's vector, and `layout` says how it is made up.
    Job(Invocation& invocation, WorkunitOptions options, Vector own, const std::string& layout);

    [[nodiscard]] std::shared_ptr<kernels::CpuBackend> cpu_for(const ComputeOptions& compute) const;
    /// Opens a device for the likelihood if one is wanted, and says what will run.
    void choose_hardware(const GpuOptions& options);
    /// Adds "path" and "device".
    void add_hardware_json(nlohmann::ordered_json& report) const;
    /// The time limit and the patience only end the rounds, so they are left out.
    static void describe_settings(const FitSettings& settings, ByteWriter& out);

    Invocation& invocation_;
    WorkunitOptions options_;
    OtherColumns others_;

private:
    /// Null stands for the CPU.
    virtual void compute_on(std::shared_ptr<kernels::Backend> device) = 0;
    void announce(kernels::CpuBackend& cpu) const;

    std::vector<Vector> vectors_;
    /// The name of the OpenCL device in use.
    std::optional<std::string> device_;
    bool checkpoints_on_device_ = true;
};

std::unique_ptr<Job> job_of(Invocation& invocation, const WorkunitOptions& options,
                            ParameterFile file);
std::unique_ptr<Job> job_of(Invocation& invocation, const WorkunitOptions& options,
                            survey::Survey model);

/// Reads the model alone.
std::unique_ptr<Job> load_model(Invocation& invocation, const WorkunitOptions& options);
/// Reads the stars too. With --list-devices or --emit-il, prints that instead and throws Answered.
std::unique_ptr<Job> load(Invocation& invocation, const WorkunitOptions& options,
                          const ComputeOptions& compute);

}  // namespace mws
