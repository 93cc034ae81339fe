find_package(nlohmann_json REQUIRED)

mws_library(fit
    SOURCES agreement.cpp cell_counts.cpp check.cpp doubts.cpp figures.cpp fit.cpp halo_figures.cpp
            jacobian.cpp mock.cpp ranking.cpp report.cpp reporting.cpp
            rescoring.cpp rivals.cpp sandwich.cpp stored.cpp survey_digest.cpp survey_fit.cpp
            survey_mock.cpp sweep.cpp voids.cpp
            trials/trial.cpp trials/trial_rows.cpp trials/trial_summary.cpp
    PUBLIC mws_input mws_search
    PRIVATE nlohmann_json::nlohmann_json)
