find_library(DSFMT_LIBRARY dSFMT-19937 REQUIRED)

mws_library(likelihood
    SOURCES evaluator.cpp scoring.cpp separation.cpp star_field.cpp star_lattice.cpp suitability.cpp
    PUBLIC mws_lattice mws_quadrature
    PRIVATE ${DSFMT_LIBRARY})
