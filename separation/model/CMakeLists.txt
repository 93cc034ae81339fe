mws_library(model
    SOURCES coordinates.cpp densities.cpp model.cpp selection.cpp
    PUBLIC mws_common mws_kernels)
