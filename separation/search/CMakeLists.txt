find_package(Eigen3 REQUIRED NO_MODULE)
find_library(NLOPT_LIBRARY nlopt REQUIRED)
find_path(NLOPT_INCLUDE_DIR nlopt.h REQUIRED)

mws_library(search
    SOURCES ascent.cpp clock.cpp errors.cpp evidence.cpp evolution.cpp fitter.cpp growth.cpp moves.cpp outline.cpp
            polish.cpp problem.cpp proposals.cpp residual_map.cpp rounds.cpp scoring.cpp shapes.cpp slsqp.cpp
           standing.cpp
            survey_objective.cpp symmetry.cpp
    PUBLIC mws_likelihood
    PRIVATE Eigen3::Eigen ${NLOPT_LIBRARY})
target_include_directories(mws_search SYSTEM PRIVATE ${NLOPT_INCLUDE_DIR})
