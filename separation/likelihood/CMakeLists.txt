mws_library(likelihood
    SOURCES catalogue.cpp likelihood.cpp opaque_kinds.cpp
            rate_model.cpp star_counts.cpp survey_evaluator.cpp
            clumps/field.cpp clumps/grid.cpp clumps/likeliest.cpp clumps/modes.cpp clumps/realisation.cpp
            clumps/response.cpp clumps/term.cpp
            counts/binned_selection.cpp counts/cells.cpp counts/count_pass.cpp counts/counts.cpp
            lattice/depths.cpp lattice/distance_grids.cpp lattice/lattice.cpp lattice/panels.cpp lattice/refinement.cpp
            plan/backdrop.cpp plan/integral_planner.cpp plan/neighbourhood.cpp plan/own_lines.cpp plan/plan.cpp
            plan/resolution.cpp plan/tasks.cpp
            selection/detection.cpp selection/distance_weights.cpp selection/exposure.cpp
            selection/profiles.cpp
            sums/information.cpp sums/integral_pass.cpp sums/lattice_pass.cpp sums/star_pass.cpp
            sums/sums.cpp sums/workspace.cpp
    PUBLIC mws_model)
mws_vectorise(mws_likelihood)
