mws_library(model
    SOURCES coordinates.cpp densities.cpp kinds.cpp model.cpp parameter_table.cpp parameters.cpp
            selection.cpp
    PUBLIC mws_common mws_kernels)
