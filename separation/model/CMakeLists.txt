file(GLOB kinds CONFIGURE_DEPENDS densities/kinds/*.cpp)
mws_library(model
    SOURCES faults.cpp
            densities/as_seen.cpp densities/density_formulas.cpp densities/kinds.cpp densities/spline.cpp ${kinds}
            parameters/parameter_table.cpp parameters/scales.cpp parameters/values.cpp
            selection/luminosity_function.cpp selection/selection_function.cpp selection/turnoff.cpp
            sky/coordinates.cpp sky/healpix.cpp sky/misplacement.cpp sky/patchwork.cpp
            sky/polygon.cpp sky/region.cpp sky/shapes.cpp sky/sky_map.cpp sky/tracer_sky.cpp
    PUBLIC mws_common mws_kernels)
mws_vectorise(mws_model)
