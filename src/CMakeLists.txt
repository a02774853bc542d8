find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_path(RINGLET_CONCURRENTQUEUE_INCLUDE_DIR blockingconcurrentqueue.h
  PATH_SUFFIXES concurrentqueue concurrentqueue/moodycamel moodycamel REQUIRED)
find_path(RINGLET_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
find_path(RINGLET_MSGPACK_INCLUDE_DIR msgpack.hpp REQUIRED)
find_path(RINGLET_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(RINGLET_ELFUTILS_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)
find_library(RINGLET_DW_LIBRARY dw REQUIRED)
find_library(RINGLET_ELF_LIBRARY elf REQUIRED)

# Adds the sources in these folders, and not those in folders below them.
function(ringlet_add_folders)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  list(FILTER sources EXCLUDE REGEX "(_main|/absent)\\.cpp$")
  target_sources(ringlet_objects PRIVATE ${sources})
endfunction()

# The library is these objects and the prebuilt schedulers, which a program of the same objects makes.
add_library(ringlet_objects OBJECT)
add_library(ringlet $<TARGET_OBJECTS:ringlet_objects>)
ringlet_add_folders(backend backend/cpu declarations mailbox mailbox/common mailbox/jobs mailbox/losses
                    mailbox/receive mailbox/registry mailbox/reply mailbox/send runtime runtime/checkpoint
                    runtime/containers runtime/hosts runtime/metrics runtime/moves runtime/nodes runtime/timelines
                    support dynamic)
add_library(ringlet::ringlet ALIAS ringlet)
# Its files are short and their headers long, so compiling them together is several times faster.
set_target_properties(ringlet_objects PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
set_target_properties(ringlet ringlet_objects PROPERTIES POSITION_INDEPENDENT_CODE ON LINKER_LANGUAGE CXX)
set_target_properties(ringlet PROPERTIES UNITY_BUILD OFF)
# Each release has a binary interface of its own.
set_target_properties(ringlet PROPERTIES VERSION ${PROJECT_VERSION})

if(CMAKE_UNITY_BUILD)
  set_target_properties(ringlet_objects PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
endif()

# Makes <ringlet/actors/...> work before installation too.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include/ringlet")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/actors" "${PROJECT_BINARY_DIR}/include/ringlet/actors" SYMBOLIC)
# device/ is not installed. NVRTC and the library's own sources know it as <ringlet/device/...>.
set(private_headers "${PROJECT_BINARY_DIR}/private")
file(MAKE_DIRECTORY "${private_headers}/ringlet")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/device" "${private_headers}/ringlet/device" SYMBOLIC)

target_compile_features(ringlet PUBLIC cxx_std_20)
target_compile_features(ringlet_objects PUBLIC cxx_std_20)
target_compile_options(ringlet_objects PRIVATE -fno-semantic-interposition)
target_include_directories(ringlet PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_include_directories(ringlet PRIVATE .)
target_include_directories(ringlet_objects PUBLIC
  "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" . "${private_headers}")
target_include_directories(ringlet_objects SYSTEM PRIVATE
  "${RINGLET_CONCURRENTQUEUE_INCLUDE_DIR}" "${RINGLET_MSGPACK_INCLUDE_DIR}"
  "${RINGLET_JSON_INCLUDE_DIR}" "${RINGLET_XXHASH_INCLUDE_DIR}" "${RINGLET_ELFUTILS_INCLUDE_DIR}")
# With its inlining hints, xxHash does not compile at -Og.
target_compile_definitions(ringlet_objects PRIVATE MSGPACK_NO_BOOST XXH_INLINE_ALL XXH_NO_INLINE_HINTS=1)
set(libraries spdlog::spdlog fmt::fmt Threads::Threads ${CMAKE_DL_LIBS} "${RINGLET_DW_LIBRARY}"
              "${RINGLET_ELF_LIBRARY}")
target_link_libraries(ringlet PRIVATE ${libraries})
target_link_libraries(ringlet_objects PUBLIC ${libraries})
# A handler's failed assert is a DeviceFault; see handler_faults.hpp. With --undefined, libraries
# that follow Ringlet on the link line find the wrapper too.
target_link_options(ringlet INTERFACE "LINKER:--wrap=__assert_fail,--undefined=__wrap___assert_fail")
set_source_files_properties(backend/cpu/handler_faults.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# For our own programs that reach below the public headers.
add_library(ringlet_internals INTERFACE)
target_include_directories(ringlet_internals INTERFACE . "${private_headers}")
target_link_libraries(ringlet_internals INTERFACE ringlet spdlog::spdlog fmt::fmt)

if(RINGLET_WITH_MPI)
  add_subdirectory(cluster)
endif()

if(RINGLET_BUILD_CLI)
  add_subdirectory(cli)
endif()

# The kernel and all that it includes are embedded in the library, so that NVRTC needs no files.
set(public "${PROJECT_SOURCE_DIR}/include/ringlet")
file(GLOB builtin_headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/device/*/*" "${public}/*.cuh"
  "${public}/containers/*" "${public}/detail/wire/*" "${public}/detail/types/*" "${public}/detail/node/*" "${public}/detail/dispatch/*")
foreach(header actor address buffer containers context dead_letters notices phase pool promise random reduce supervision team
               text tick time topic traits views detail/reflection/actor_type detail/reflection/exports
               detail/reflection/layout detail/reflection/type_layout)
  list(APPEND builtin_headers "${public}/${header}.hpp")
endforeach()
add_custom_command(OUTPUT builtin_headers.cpp
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" "-DHEADERS=${builtin_headers}"
          -DOUTPUT=builtin_headers.cpp -P "${PROJECT_SOURCE_DIR}/cmake/EmbedHeaders.cmake"
  DEPENDS ${builtin_headers} "${PROJECT_SOURCE_DIR}/cmake/EmbedHeaders.cmake"
  COMMENT "Embedding the device headers"
  VERBATIM)
target_sources(ringlet_objects PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/builtin_headers.cpp")
set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/builtin_headers.cpp" PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(ringlet-stubgen generator/stubgen_main.cpp)
add_executable(ringlet::stubgen ALIAS ringlet-stubgen)
file(RELATIVE_PATH to_libraries "/${CMAKE_INSTALL_LIBEXECDIR}" "/${CMAKE_INSTALL_LIBDIR}")
set_target_properties(ringlet-stubgen PROPERTIES
  EXPORT_NAME stubgen INSTALL_RPATH "$ORIGIN/${to_libraries}" INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(ringlet-stubgen PRIVATE ringlet_internals)

if(NOT RINGLET_WITH_CUDA)
  target_sources(ringlet_objects PRIVATE backend/cuda/absent.cpp generator/absent.cpp generator/host_source.cpp
                 generator/sources.cpp toolkit/compiler/cache_entry.cpp toolkit/compiler/disk_cache.cpp
                 toolkit/compiler/gatherer.cpp)
  target_compile_definitions(ringlet INTERFACE RINGLET_DETAIL_CPU_ONLY)
  # Like the library, it uses types of ringlet::gpu that need no toolkit.
  target_compile_options(ringlet-stubgen PRIVATE -URINGLET_DETAIL_CPU_ONLY)
  return()
endif()

ringlet_add_folders(backend/cuda generator runtime/pipelines toolkit/compiler toolkit/cuda toolkit/graph
                    toolkit/launcher)
# Only the toolkit's headers: the driver and NVRTC are loaded at run time.
target_include_directories(ringlet_objects SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_include_directories(ringlet_internals SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit_root)
target_compile_definitions(ringlet_objects PRIVATE "RINGLET_TOOLKIT_ROOT=\"${toolkit_root}\"")

add_executable(ringlet-prebuild generator/prebuild_main.cpp)
target_link_libraries(ringlet-prebuild PRIVATE ringlet_objects)
target_link_options(ringlet-prebuild PRIVATE "LINKER:--wrap=__assert_fail")
add_custom_command(OUTPUT prebuilt_schedulers.cpp
  COMMAND ringlet-prebuild prebuilt_schedulers.cpp "${CMAKE_CURRENT_BINARY_DIR}/cache" ${RINGLET_CUDA_ARCHITECTURES}
  DEPENDS ringlet-prebuild
  COMMENT "Compiling the scheduler"
  VERBATIM)
target_sources(ringlet PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/prebuilt_schedulers.cpp")
