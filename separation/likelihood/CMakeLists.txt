find_library(DSFMT_LIBRARY dSFMT-19937 REQUIRED)

mws_library(likelihood
    SOURCES evaluator.cpp scoring.cpp separation.cpp star_field.cpp suitability.cpp
    PUBLIC mws_quadrature
    PRIVATE ${DSFMT_LIBRARY})
