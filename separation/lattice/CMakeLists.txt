mws_library(lattice
    SOURCES features.cpp lattice.cpp panels.cpp resolution.cpp tile_sums.cpp
    PUBLIC mws_model)
