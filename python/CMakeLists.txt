# The extension milkyway_separation._core. pyproject.toml drives this build.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS
    binding/coordinates.cpp binding/engine.cpp binding/fitting.cpp binding/judging.cpp
    binding/model.cpp binding/module.cpp binding/survey.cpp)
target_link_libraries(_core PRIVATE mws_fit)
# Its sources are not written for this project's warnings.
target_compile_options(nanobind-static PRIVATE -w)
install(TARGETS _core LIBRARY DESTINATION milkyway_separation COMPONENT python)
