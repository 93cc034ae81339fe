find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_library(NLOPT_LIBRARY nlopt REQUIRED)
find_path(NLOPT_INCLUDE_DIR nlopt.h REQUIRED)

mws_library(fit
    SOURCES assessment.cpp bounds.cpp errors.cpp evolution.cpp fit.cpp mock.cpp moves.cpp
            objective.cpp polish.cpp report.cpp rescoring.cpp rounds.cpp scaling.cpp stored.cpp
            supervisor.cpp sweep.cpp
    PUBLIC mws_likelihood
    PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json fmt::fmt ${NLOPT_LIBRARY})
target_include_directories(mws_fit SYSTEM PRIVATE ${NLOPT_INCLUDE_DIR})
