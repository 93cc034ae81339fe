# Builds the extension milkyway_separation._core, for a wheel or for the tests.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS
    binding/coordinates.cpp binding/engine.cpp binding/fitting.cpp binding/judging.cpp
    binding/model.cpp binding/module.cpp binding/script_values.cpp binding/survey.cpp binding/tables.cpp)
target_link_libraries(_core PRIVATE mws_fit)
if(MWS_OPENCL)
    target_sources(_core PRIVATE binding/devices.cpp)
    target_link_libraries(_core PRIVATE mws_cl)
else()
    target_sources(_core PRIVATE binding/devices_absent.cpp)
endif()
target_compile_definitions(_core PRIVATE MWS_VERSION="${PROJECT_VERSION}")
# nanobind's sources are not written for this project's warnings.
target_compile_options(nanobind-static PRIVATE -w)
install(TARGETS _core LIBRARY DESTINATION milkyway_separation COMPONENT python)

# The extension's libraries must be position-independent. Their symbols are hidden, because calls
# between exported functions could be neither inlined nor direct, in the program either.
list(TRANSFORM MWS_INSTRUCTION_SETS PREPEND kernels_ OUTPUT_VARIABLE cpu_paths)
foreach(library common kernels kernels_reference ${cpu_paths} model input likelihood search fit il cl)
    if(TARGET mws_${library})
        set_target_properties(mws_${library} PROPERTIES POSITION_INDEPENDENT_CODE ON
                              CXX_VISIBILITY_PRESET hidden)
    endif()
endforeach()

# Links to the package's sources stand beside the extension, so that Python imports the package
# with this build folder on PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/milkyway_separation)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS milkyway_separation/*.py)
foreach(source IN LISTS sources)
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
