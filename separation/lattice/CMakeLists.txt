mws_library(lattice
    SOURCES depths.cpp features.cpp lattice.cpp panels.cpp resolution.cpp tile_sums.cpp
    PUBLIC mws_model)
