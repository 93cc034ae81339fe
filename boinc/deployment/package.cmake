# Lays out what a BOINC project needs, in the shape of its folder. The boinc_package target runs it.
cmake_minimum_required(VERSION 3.22)
include(${settings})
set(here ${CMAKE_CURRENT_LIST_DIR})

# BOINC's versions are MAJOR.NN, so 2.1.3 becomes 2.13.
if(NOT project_version MATCHES "^([0-9]+)\\.([0-9])\\.([0-9])$")
    message(FATAL_ERROR "Version ${project_version} has no BOINC version number")
endif()
set(version ${CMAKE_MATCH_1}.${CMAKE_MATCH_2}${CMAKE_MATCH_3})
string(REPLACE "." "" version_num ${version})

if(processor STREQUAL aarch64)
    set(platform aarch64-unknown-linux-gnu)
else()
    set(platform ${processor}-pc-linux-gnu)
endif()

function(read_define header name result)
    file(STRINGS ${header} line REGEX "^#define[ \t]+${name}[ \t]")
    string(REGEX MATCH "[0-9][0-9.]*" value "${line}")
    set(${result} ${value} PARENT_SCOPE)
endfunction()
read_define(${boinc_version_header} BOINC_VERSION_STRING api_version)
read_define(${libc_version_header} __GLIBC_MINOR__ libc_minor)
math(EXPR min_libc_version "200 + ${libc_minor}")

# The C and C++ runtimes stay the host's: an older copy would keep its OpenCL driver from loading.
# file(GET_RUNTIME_DEPENDENCIES) would give a cross build this machine's own libraries.
set(unread ${program})
while(unread)
    list(POP_FRONT unread binary)
    execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${objdump} -p ${binary}
                    OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "NEEDED +[^\n]+" needed "${headers}")
    list(TRANSFORM needed REPLACE "NEEDED +" "")
    list(FILTER needed EXCLUDE REGEX "^ld-linux|^lib(c|m|gcc_s|stdc\\+\\+)\\.so")
    foreach(name IN LISTS needed)
        unset(found)
        find_file(found ${name} PATHS ${library_folders} NO_DEFAULT_PATH NO_CACHE REQUIRED)
        list(APPEND libraries ${found})
        list(APPEND unread ${found})
    endforeach()
endwhile()
list(REMOVE_DUPLICATES libraries)

# A file's name must never be reused for other contents, so each carries the version and platform.
# The client copies each library into the task's folder, which is on the loader's path, under its
# own name.
file(REMOVE_RECURSE ${out})
set(volunteer ${out}/anonymous_platform)
set(main_program milkyway_separation_${version}_${platform})
file(MAKE_DIRECTORY ${volunteer})
execute_process(COMMAND ${strip} -o ${volunteer}/${main_program} ${program}
                COMMAND_ERROR_IS_FATAL ANY)
set(files ${volunteer}/${main_program})
foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME logical)
    set(physical ${main_program}_${logical})
    file(COPY_FILE ${library} ${volunteer}/${physical})
    list(APPEND files ${volunteer}/${physical})
    string(APPEND version_libraries "
    <file>
        <physical_name>${physical}</physical_name>
        <logical_name>${logical}</logical_name>
        <copy_file/>
    </file>")
    string(APPEND library_infos "
    <file_info>
        <name>${physical}</name>
    </file_info>")
    string(APPEND library_refs "
        <file_ref>
            <file_name>${physical}</file_name>
            <open_name>${logical}</open_name>
            <copy_file/>
        </file_ref>")
endforeach()

function(fill template output)
    configure_file(${here}/${template} ${output} @ONLY)
endfunction()

function(add_app_version plan_class)
    set(folder ${out}/apps/${app}/${version}/${platform}__${plan_class})
    file(COPY ${files} DESTINATION ${folder})
    fill(version.xml.in ${folder}/version.xml)
endfunction()

add_app_version(separation_mt)
fill(app_info.xml.in ${volunteer}/app_info.xml)
if(opencl)
    foreach(gpu NVIDIA ATI)
        string(TOLOWER ${gpu} vendor)
        add_app_version(separation_opencl_${vendor})
        set(resources "
        <plan_class>separation_opencl_${vendor}</plan_class>
        <coproc>
            <type>${gpu}</type>
            <count>1</count>
        </coproc>")
        fill(app_info.xml.in ${volunteer}/app_info_${vendor}.xml)
    endforeach()
endif()

fill(plan_class_spec.xml.in ${out}/plan_class_spec.xml)
foreach(template in out batch_in batch_out)
    fill(templates/${template}.xml ${out}/templates/${app}_${template})
endforeach()
file(COPY ${here}/validate_separation.sh DESTINATION ${out}/bin)
file(COPY ${here}/../../LICENSE DESTINATION ${out})
