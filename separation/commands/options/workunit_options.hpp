// The options that name a workunit, and those that say how to compute it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "separation/commands/options/gpu_options.hpp"
#include "separation/commands/options/option_table.hpp"
#include "separation/input/parameter_file.hpp"
#include "separation/likelihood/evaluator.hpp"

namespace mws {

struct WorkunitOptions {
    std::string parameter_file = "astronomy_parameters.txt";
    std::string star_file = "stars.txt";
    /// The user's choice of columns in the star file and in a vector file, if any.
    std::vector<std::string> star_columns;
    std::vector<std::string> vector_columns;
    /// Whether -a and -s were given.
    bool names_parameters = false;
    bool names_stars = false;
    /// Whether to keep the columns of the stars' table that the model does not read.
    bool keep_other_columns = false;
    /// Set its script_arguments to what Invocation::start returns: those are the vectors' values.
    ModelOptions model;
    /// The N of -np.
    std::optional<std::size_t> value_count;
};

/// -a, -f, -y, --model, -np and -p.
void add_model_options(OptionTable& table, WorkunitOptions& options);
/// -s and --columns.
void add_star_options(OptionTable& table, WorkunitOptions& options);
/// Both.
void add_workunit_options(OptionTable& table, WorkunitOptions& options);
/// --vector-columns.
void add_vector_columns_option(OptionTable& table, WorkunitOptions& options);

struct ComputeOptions {
    std::optional<unsigned> threads;
    /// The names of the forced CPU paths.
    std::vector<std::string> paths;
    Quadrature quadrature = Quadrature::fast;
    GpuOptions gpu;
};

/// --nthreads, --quadrature and the --force flags. The GPU's are add_gpu_options.
void add_compute_options(OptionTable& table, ComputeOptions& options);

/// --tolerance.
void add_tolerance_option(OptionTable& table, std::optional<double>& tolerance);

/// Names, and whether to free them, in the order typed.
using Freedoms = std::vector<std::pair<std::string, bool>>;

/// --fix and --free.
void add_freedom_options(OptionTable& table, Freedoms& freedoms);
/// --max-free.
void add_size_option(OptionTable& table, std::size_t& max_free);

}  // namespace mws
