find_library(DSFMT_LIBRARY dSFMT-19937 REQUIRED)

mws_library(likelihood
    SOURCES evaluator.cpp scoring.cpp separation.cpp star_field.cpp star_lattice.cpp suitability.cpp
    PUBLIC mws_lattice mws_quadrature
    PRIVATE ${DSFMT_LIBRARY})

mws_library(survey_likelihood
    SOURCES survey/cells.cpp survey/census.cpp survey/detection.cpp survey/evaluator.cpp
            survey/information.cpp survey/lattice_sums.cpp survey/refinement.cpp survey/scene.cpp
            survey/star_sight.cpp survey/tally.cpp survey/telescope.cpp
    PUBLIC mws_likelihood mws_survey_model)
mws_vectorise(mws_survey_likelihood)
