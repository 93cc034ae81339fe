# Each part joins the general library for its job, whose public headers declare both.
find_library(DSFMT_LIBRARY dSFMT-19937 REQUIRED)

target_sources(mws_model PRIVATE
    model/densities.cpp model/model.cpp model/parameters.cpp model/schema.cpp
    model/as_components.cpp model/bounds.cpp)

target_sources(mws_input PRIVATE
    formats/lua_globals.cpp formats/lua_parameters.cpp formats/parameter_file.cpp
    formats/parameter_writer.cpp formats/text_parameters.cpp)

target_sources(mws_likelihood PRIVATE
    likelihood/device_check.cpp likelihood/evaluator.cpp likelihood/labels.cpp likelihood/scoring.cpp likelihood/star_field.cpp
    likelihood/stripe_survey.cpp likelihood/suitability.cpp
    quadrature/background_bounds.cpp quadrature/full_grid.cpp quadrature/grid.cpp
    quadrature/planner.cpp quadrature/rule_tree.cpp quadrature/stream_bounds.cpp)
target_link_libraries(mws_likelihood PRIVATE ${DSFMT_LIBRARY})

target_sources(mws_fit PRIVATE
    fit/as_survey.cpp fit/mock.cpp fit/workunit_fit.cpp fit/workunit_objective.cpp fit/stream_finder.cpp)
