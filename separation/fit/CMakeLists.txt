find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_library(NLOPT_LIBRARY nlopt REQUIRED)
find_path(NLOPT_INCLUDE_DIR nlopt.h REQUIRED)

# It links no evaluator, so nothing in it can go round the objective.
mws_library(search
    SOURCES search/climb.cpp search/clock.cpp search/errors.cpp search/evolution.cpp search/fitter.cpp
            search/moves.cpp search/problem.cpp search/rounds.cpp search/scoring.cpp
            search/slsqp.cpp search/symmetry.cpp
    PUBLIC mws_model
    PRIVATE Eigen3::Eigen ${NLOPT_LIBRARY})
target_include_directories(mws_search SYSTEM PRIVATE ${NLOPT_INCLUDE_DIR})

mws_library(fit
    SOURCES bounds.cpp check.cpp comparison.cpp doubts.cpp fit.cpp mock.cpp report.cpp
            report_parts.cpp rescoring.cpp residuals.cpp rivals.cpp search_table.cpp stored.cpp
            sweep.cpp workunit_as_survey.cpp workunit_fit.cpp workunit_objective.cpp
    PUBLIC mws_search mws_survey_likelihood
    PRIVATE nlohmann_json::nlohmann_json)

mws_library(survey_fit
    SOURCES figures.cpp survey/climb.cpp survey/fit.cpp survey/growth.cpp survey/mock.cpp
            survey/proposals.cpp survey/reporting.cpp
    PUBLIC mws_fit)
