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

if(windows)
    set(platform windows_${processor})
    set(extension .exe)
elseif(processor STREQUAL aarch64)
    set(platform aarch64-unknown-linux-gnu)
else()
    set(platform ${processor}-pc-linux-gnu)
endif()

if(NOT campaign_app)
    set(campaign_app ${bundle_app}_campaign)
endif()

file(STRINGS ${boinc_version_header} line REGEX "^#define[ \t]+BOINC_VERSION_STRING[ \t]")
string(REGEX MATCH "[0-9][0-9.]*" api_version "${line}")

file(REMOVE_RECURSE ${out})
set(volunteer ${out}/anonymous_platform)
set(server ${out}/lib/mws)
file(MAKE_DIRECTORY ${volunteer} ${server})

function(fill template output)
    configure_file(${here}/${template} ${output} @ONLY)
endfunction()

macro(append_filled template variable)
    file(READ ${here}/${template} text)
    string(CONFIGURE "${text}" text @ONLY)
    string(APPEND ${variable} "${text}")
endmacro()

# Sets `libraries` to those that the program must carry, and `libc_floor` to a plan class's element.
# The C and C++ runtimes stay the host's: an older copy would keep its OpenCL driver from loading.
# file(GET_RUNTIME_DEPENDENCIES) would give a cross build this machine's own libraries.
function(find_needs unread)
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
    set(libraries ${libraries} PARENT_SCOPE)
    if(libc_versions)
        list(TRANSFORM libc_versions REPLACE "GLIBC_2\\." "")
        list(SORT libc_versions COMPARE NATURAL)
        list(GET libc_versions -1 libc_minor)
        math(EXPR floor "200 + ${libc_minor}")
        set(libc_floor "\n        <min_libc_version>${floor}</min_libc_version>" PARENT_SCOPE)
    endif()
endfunction()

# Adds a version of each application for the CPU, or else for that GPU, and its plan class.
function(add_app_versions program gpu)
    find_needs(${program})
    # A file's name must never be reused for other contents.
    cmake_path(GET program STEM stem)
    set(main_program ${stem}_${version}_${platform}${extension})
    set(files ${volunteer}/${main_program})
    execute_process(COMMAND ${strip} -o ${files} ${program} COMMAND_ERROR_IS_FATAL ANY)
    if(NOT gpu)
        file(COPY_FILE ${files} ${server}/milkyway_separation)
    endif()
    # The client copies each library into the task's folder, which is on the loader's path, under
    # its own name.
    foreach(library IN LISTS libraries)
        cmake_path(GET library FILENAME logical)
        set(physical ${main_program}_${logical})
        file(COPY_FILE ${library} ${volunteer}/${physical})
        if(NOT gpu)
            file(COPY_FILE ${library} ${server}/${logical})
        endif()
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

    # A class with a floor is closed to hosts without glibc. The scheduler takes a class for a
    # GPU's if its name holds "ati", as "separation" and "static" do.
    set(family mws_portable)
    if(libc_floor)
        set(family mws)
    endif()
    set(cores 1)
    if(gpu)
        # A client starts a task of a whole core only if one is free, which can idle a second GPU.
        set(cores 0.9)
        string(TOLOWER ${gpu} vendor)
        set(plan_class ${family}_opencl_${vendor})
        set(app_info app_info_${vendor}.xml)
        set(resources "
        <plan_class>${plan_class}</plan_class>
        <coproc>
            <type>${gpu}</type>
            <count>1</count>
        </coproc>")
        append_filled(plan_class_gpu.xml.in plan_classes)
    else()
        set(plan_class ${family}_mt)
        set(app_info app_info.xml)
        append_filled(plan_class_cpu.xml.in plan_classes)
    endif()
    set(plan_classes "${plan_classes}" PARENT_SCOPE)

    set(apps ${bundle_app} ${campaign_app})
    if(NOT gpu)
        list(APPEND apps ${campaign_app}_cpu)
    endif()
    foreach(app IN LISTS apps)
        set(folder ${out}/apps/${app}/${version}/${platform}__${plan_class})
        file(COPY ${files} DESTINATION ${folder})
        fill(version.xml.in ${folder}/version.xml)
        append_filled(app_version.xml.in app_versions)
    endforeach()
    fill(app_info.xml.in ${volunteer}/${app_info})
endfunction()

# A Windows program otherwise gets the time of each stripping.
set(ENV{SOURCE_DATE_EPOCH} 1)
add_app_versions(${cpu_program} "")
if(opencl)
    add_app_versions(${gpu_program} NVIDIA)
    add_app_versions(${gpu_program} ATI)
endif()
file(WRITE ${out}/plan_class_spec.xml "<plan_classes>\n${plan_classes}</plan_classes>\n")

function(add_templates name quorum result_file most_bytes disk_bytes)
    fill(templates/in.xml.in ${out}/templates/${name}_in)
    fill(templates/out.xml.in ${out}/templates/${name}_out)
endfunction()

# Two honest fits differ, and the server can check one alone. The covariance of a survey's 1,500
# values takes 60 MB.
add_templates(${bundle_app}_fit 1 fit.json 100000000 250e6)
# A bundle writes no file, but only the name of one tells the validator's script which result to
# look up.
set(optional "
            <optional/>")
add_templates(${bundle_app} 2 results.dat 10000000 50e6)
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
add_templates(${bundle_app}_batch 2 results.dat 400000000 1e9)

file(COPY ${here}/bin ${here}/../../LICENSE DESTINATION ${out})
file(COPY ${here}/mws_campaign DESTINATION ${server} PATTERN __pycache__ EXCLUDE)
file(WRITE ${server}/applications.json
     "{\"bundle_app\": \"${bundle_app}\", \"campaign_app\": \"${campaign_app}\"}\n")
