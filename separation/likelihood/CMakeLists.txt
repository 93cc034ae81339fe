mws_library(likelihood
    SOURCES catalogue.cpp cells.cpp convolver.cpp detection.cpp information.cpp lattice_sums.cpp
            likelihood.cpp rate_model.cpp refinement.cpp star_counts.cpp star_rates.cpp survey_evaluator.cpp
            lattice/depths.cpp lattice/lattice.cpp lattice/panels.cpp
    PUBLIC mws_model)
mws_vectorise(mws_likelihood)
