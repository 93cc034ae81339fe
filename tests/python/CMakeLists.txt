# The wheel is a build of its own, in python/wheel, for the environment in python/venv.
set(folder ${PROJECT_BINARY_DIR}/python)
# Other tests cover the other paths, which would double the time of this build.
if(avx2 IN_LIST MWS_INSTRUCTION_SETS)
    set(fastest_path avx2)
else()
    list(GET MWS_INSTRUCTION_SETS -1 fastest_path)
endif()
add_test(NAME python.install
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_wheel.sh ${Python3_EXECUTABLE} ${folder}
                 --config-settings=cmake.define.MWS_WERROR=${MWS_WERROR}
                 --config-settings=cmake.define.MWS_INSTRUCTION_SETS=${fastest_path})
add_test(NAME python.pytest
         COMMAND ${folder}/venv/bin/python -B -m pytest -p no:cacheprovider -ra
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(python.install PROPERTIES FIXTURES_SETUP wheel)
set_tests_properties(python.pytest PROPERTIES
    FIXTURES_REQUIRED wheel ENVIRONMENT MWS_PROGRAM=$<TARGET_FILE:milkyway_separation>)
set_tests_properties(python.install python.pytest PROPERTIES LABELS python TIMEOUT 1200 COST 200)
