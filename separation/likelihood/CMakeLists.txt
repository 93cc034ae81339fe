mws_library(likelihood
    SOURCES catalogue.cpp device_check.cpp likelihood.cpp opaque_kinds.cpp
            rate_model.cpp star_counts.cpp survey_evaluator.cpp
            clumps/field.cpp clumps/grid.cpp clumps/likeliest.cpp clumps/modes.cpp clumps/realisation.cpp
            clumps/response.cpp clumps/term.cpp
            counts/binned_selection.cpp counts/cells.cpp counts/count_steps.cpp counts/counts.cpp
            lattice/depths.cpp lattice/distance_grids.cpp lattice/lattice.cpp lattice/panels.cpp
            plan/backdrop.cpp plan/integral_planner.cpp plan/neighbourhood.cpp plan/own_lines.cpp plan/plan.cpp
            plan/resolution.cpp plan/tasks.cpp
            selection/detection.cpp selection/distance_weights.cpp selection/exposure.cpp
            selection/profiles.cpp
            steps/beams.cpp steps/layout.cpp steps/lowered.cpp
            sums/information.cpp sums/integral_steps.cpp sums/lattice_steps.cpp sums/star_nodes.cpp
            sums/star_steps.cpp sums/sums.cpp
    PUBLIC mws_model)
mws_vectorise(mws_likelihood)
