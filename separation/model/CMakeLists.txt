mws_library(model
    SOURCES coordinates.cpp densities.cpp kinds.cpp model.cpp parameter_table.cpp parameters.cpp
            selection.cpp
    PUBLIC mws_common mws_kernels)

file(GLOB kinds CONFIGURE_DEPENDS survey/kinds/*.cpp)
mws_library(survey_model
    SOURCES survey/coverage.cpp survey/faults.cpp survey/healpix.cpp survey/kinds.cpp
            survey/region.cpp survey/sky.cpp survey/spline.cpp survey/spread.cpp survey/values.cpp ${kinds}
    PUBLIC mws_model)
mws_vectorise(mws_survey_model)
