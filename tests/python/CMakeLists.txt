find_package(Python REQUIRED COMPONENTS Interpreter)

# mws_pytest(NAME PACKAGE LABEL WORD ...) runs pytest on the package that is in the folder PACKAGE.
function(mws_pytest name package label)
    add_test(NAME python.${name}
             COMMAND ${Python_EXECUTABLE} -B -m pytest -p no:cacheprovider -ra ${ARGN}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(python.${name} PROPERTIES
        ENVIRONMENT "PYTHONPATH=${package};MWS_PROGRAM=$<TARGET_FILE:milkyway_separation>"
        LABELS "python;${label}" TIMEOUT 1200 COST 60)
endfunction()

mws_pytest(quick ${PROJECT_BINARY_DIR}/python "" -m "not slow" --ignore test_wheel.py)
mws_pytest(slow ${PROJECT_BINARY_DIR}/python slow -m slow)

# The wheel is a build of its own. The tests above cover its code, so it has one CPU path and
# little optimisation.
set(folder ${PROJECT_BINARY_DIR}/python/wheel)
list(GET MWS_INSTRUCTION_SETS 0 path)
set(define --config-settings=cmake.define)
add_test(NAME python.make_wheel
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make_wheel.sh ${Python_EXECUTABLE} ${folder}
                 ${define}.MWS_INSTRUCTION_SETS=${path}
                 ${define}.CMAKE_PROJECT_INCLUDE=${PROJECT_SOURCE_DIR}/tests/quick_build.cmake)
set_tests_properties(python.make_wheel PROPERTIES
    FIXTURES_SETUP wheel LABELS "python;packaging" TIMEOUT 1200 COST 200)
mws_pytest(wheel ${folder}/installed packaging test_wheel.py)
set_tests_properties(python.wheel PROPERTIES FIXTURES_REQUIRED wheel)
