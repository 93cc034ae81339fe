find_package(nlohmann_json REQUIRED)

mws_library(fit
    SOURCES check.cpp comparison.cpp doubts.cpp figures.cpp mock.cpp report.cpp report_parts.cpp
            rivals.cpp stored.cpp survey_fit.cpp survey_report.cpp sweep.cpp
    PUBLIC mws_input mws_search
    PRIVATE nlohmann_json::nlohmann_json)
