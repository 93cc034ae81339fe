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

if(NOT campaign_app)
    set(campaign_app ${bundle_app}_campaign)
endif()

file(STRINGS ${boinc_version_header} line REGEX "^#define[ \t]+BOINC_VERSION_STRING[ \t]")
string(REGEX MATCH "[0-9][0-9.]*" api_version "${line}")

# The C and C++ runtimes stay the host's: an older copy would keep its OpenCL driver from loading.
# file(GET_RUNTIME_DEPENDENCIES) would give a cross build this machine's own libraries.
set(unread ${program})
while(unread)
    list(POP_FRONT unread binary)
    execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${objdump} -p ${binary}
                    OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "GLIBC_2\\.[0-9]+" versions "${headers}")
    list(APPEND libc_versions ${versions})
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
list(TRANSFORM libc_versions REPLACE "GLIBC_2\\." "")
list(SORT libc_versions COMPARE NATURAL)
list(GET libc_versions -1 libc_minor)
math(EXPR min_libc_version "200 + ${libc_minor}")

# A file's name must never be reused for other contents, so each carries the version and platform.
# The client copies each library into the task's folder, which is on the loader's path, under its
# own name.
file(REMOVE_RECURSE ${out})
set(volunteer ${out}/anonymous_platform)
set(main_program milkyway_separation_${version}_${platform})
set(server ${out}/lib/mws)
file(MAKE_DIRECTORY ${volunteer} ${server})
execute_process(COMMAND ${strip} -o ${volunteer}/${main_program} ${program}
                COMMAND_ERROR_IS_FATAL ANY)
file(COPY_FILE ${volunteer}/${main_program} ${server}/milkyway_separation)
set(files ${volunteer}/${main_program})
foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME logical)
    set(physical ${main_program}_${logical})
    file(COPY_FILE ${library} ${volunteer}/${physical})
    file(COPY_FILE ${library} ${server}/${logical})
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

function(add_app_versions plan_class app_info)
    foreach(app ${bundle_app} ${campaign_app})
        set(folder ${out}/apps/${app}/${version}/${platform}__${plan_class})
        file(COPY ${files} DESTINATION ${folder})
        fill(version.xml.in ${folder}/version.xml)
        file(READ ${here}/app_version.xml.in text)
        string(CONFIGURE "${text}" text @ONLY)
        string(APPEND app_versions "${text}")
    endforeach()
    fill(app_info.xml.in ${volunteer}/${app_info})
endfunction()

# The scheduler takes a plan class for a GPU's if its name holds "ati", as "separation" does.
add_app_versions(mws_mt app_info.xml)
if(opencl)
    foreach(gpu NVIDIA ATI)
        string(TOLOWER ${gpu} vendor)
        set(resources "
        <plan_class>mws_opencl_${vendor}</plan_class>
        <coproc>
            <type>${gpu}</type>
            <count>1</count>
        </coproc>")
        add_app_versions(mws_opencl_${vendor} app_info_${vendor}.xml)
    endforeach()
endif()
fill(plan_class_spec.xml.in ${out}/plan_class_spec.xml)

function(add_templates name quorum result_file most_bytes)
    fill(templates/in.xml.in ${out}/templates/${name}_in)
    fill(templates/out.xml.in ${out}/templates/${name}_out)
endfunction()

# Two honest fits differ, and the server can check one alone.
add_templates(${bundle_app}_fit 1 fit.json 10000000)
# A bundle writes no file, but only the name of one tells the validator's script which result to
# look up.
set(optional "
            <optional/>")
add_templates(${bundle_app} 2 results.dat 10000000)
unset(optional)
set(vectors_info "
    <file_info>
        <number>2</number>
    </file_info>")
set(vectors_ref "
        <file_ref>
            <file_number>2</file_number>
            <open_name>vectors.txt</open_name>
        </file_ref>")
add_templates(${bundle_app}_batch 2 results.dat 400000000)

file(COPY ${here}/bin ${here}/../../LICENSE DESTINATION ${out})
file(COPY ${here}/mws_campaign DESTINATION ${server} PATTERN __pycache__ EXCLUDE)
file(WRITE ${server}/applications.json
     "{\"bundle_app\": \"${bundle_app}\", \"campaign_app\": \"${campaign_app}\"}\n")
