# Another project, which test_library.py copies out of the checkout. It asks for no C++ standard.
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES CXX)

if(CHECKOUT)
    add_subdirectory(${CHECKOUT} mws)
else()
    find_package(milkyway_separation 2.1 REQUIRED)
endif()

add_executable(user main.cpp)
target_link_libraries(user PRIVATE mws::mws)

add_executable(user_of_parts main.cpp)
target_link_libraries(user_of_parts PRIVATE mws_fit mws_input mws_likelihood)

if(TARGET mws_cl)
    add_executable(device_user device.cpp)
    target_link_libraries(device_user PRIVATE mws::mws)
endif()

# The test writes a source for each installed header.
file(GLOB alone alone/*.cpp)
if(alone)
    add_library(headers OBJECT EXCLUDE_FROM_ALL ${alone})
    target_link_libraries(headers PRIVATE mws::mws)
endif()
