mws_library(quadrature
    SOURCES background_bounds.cpp full_grid.cpp grid.cpp planner.cpp rule_tree.cpp stream_bounds.cpp
    PUBLIC mws_model)
