#include "separation/commands/options/workunit_options.hpp"

#include <fmt/format.h>

#include "separation/model/survey/survey.hpp"

namespace mws {

void add_model_options(OptionTable& table, WorkunitOptions& options) {
    table.section("Workunit:");
    table.add({"astronomy-parameter-file", 'a', "FILE",
               "a workunit's model or a survey (default astronomy_parameters.txt)"},
              [&](const std::string& name) {
                  options.parameter_file = name;
                  options.names_parameters = true;
              });
    table.add({"model", 0, "NAME", "disk or classic (default: what the file implies)"},
              [&](const std::string& name) { options.model.generation = generation_named(name); });
    table.add_flag({"modfit", 'f', "", "the two-sided turnoff distribution"}, options.model.modfit);
    table.add_flag({"newbg", 'y', "", "a broken power law as the background"}, options.model.newbg);
    table.add_integer({"np", 0, "N", "how many values the command line has", true},
                      options.value_count, 0, 1'000'000'000);
    table.add({"p", 'p', "", "the values follow: vectors that replace the file's own"},
              [](const std::string&) {});
}

void add_workunit_options(OptionTable& table, WorkunitOptions& options) {
    add_model_options(table, options);
    add_star_options(table, options);
}

void add_star_options(OptionTable& table, WorkunitOptions& options) {
    table.add({"star-points-file", 's', "FILE", "rows of l, b and r (default stars.txt)"},
              [&](const std::string& name) {
                  options.star_file = name;
                  options.names_stars = true;
              });
    table.add({"columns", 0, "L,B,R",
               "the stars' columns, as titles or as numbers from 1; for a survey also "
               "ra=1,dec=2,magnitude=g"},
              [&](const std::string& list) { options.star_columns = comma_separated(list); });
}

void add_vector_columns_option(OptionTable& table, WorkunitOptions& options) {
    table.add({"vector-columns", 0, "LIST", "the vectors' columns: titles, numbers or ranges"},
              [&](const std::string& list) { options.vector_columns = comma_separated(list); });
}

void add_compute_options(OptionTable& table, ComputeOptions& options) {
    table.section("Computing:");
    table.add_integer(
        tuning({"nthreads", 0, "N", "threads (default: all cores, or BOINC's share)"}),
        options.threads, 1, 4096);
    table.add({"quadrature", 0, "NAME", "fast (default), or full to visit every cell of the grid"},
              [&](const std::string& name) { options.quadrature = quadrature_named(name); });
    const auto force = [&](std::string_view flag, std::string_view name, std::string help) {
        table.add({fmt::format("force-{}", flag), 0, "", std::move(help)},
                  [&options, name](const std::string&) { options.paths.emplace_back(name); });
    };
    force("no-intrinsics", "scalar", "the same as --force-scalar");
    for (const kernels::CpuPath& path : kernels::cpu_paths()) {
        force(
            path.name, path.name,
            fmt::format("use the {} path{}", path.title, path.usable ? "" : " (not usable here)"));
    }
}

void add_tolerance_option(OptionTable& table, std::optional<double>& tolerance) {
    table.add({"tolerance", 0, "X", "the error to aim for in search_likelihood (default: none)"},
              [&](const std::string& text) {
                  tolerance = parse_real_number(text, exact_tolerance, 0.1);
              });
}

void add_freedom_options(OptionTable& table, Freedoms& freedoms) {
    const auto add_freedom = [&](const Option& option, bool free) {
        table.add(option, [&freedoms, free](const std::string& names) {
            for (const std::string& name : comma_separated(names)) {
                freedoms.emplace_back(name, free);
            }
        });
    };
    add_freedom({"fix", 0, "NAMES", "hold these, such as q,stream2,stream3.sigma"}, false);
    add_freedom({"free", 0, "NAMES", "fit these, or all, whatever the file says"}, true);
}

void add_size_option(OptionTable& table, std::size_t& max_free) {
    table.add_integer(
        {"max-free", 0, "N",
         fmt::format("the free values that a survey may grow to (default {})", max_free)},
        max_free, 1, limits::survey_values);
}

}  // namespace mws
