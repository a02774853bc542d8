find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_path(RINGLET_CONCURRENTQUEUE_INCLUDE_DIR blockingconcurrentqueue.h
  PATH_SUFFIXES concurrentqueue concurrentqueue/moodycamel moodycamel REQUIRED)
find_path(RINGLET_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
find_path(RINGLET_MSGPACK_INCLUDE_DIR msgpack.hpp REQUIRED)
find_path(RINGLET_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(ringlet
  backend/cpu/cpu_backend.cpp
  backend/cpu/cpu_code.cpp
  backend/cpu/cpu_ferry.cpp
  backend/cpu/cpu_node.cpp
  backend/cpu/cpu_shard.cpp
  backend/cpu/simulated_backend.cpp
  backend/handler_names.cpp
  backend/interface.cpp
  backend/modules.cpp
  runtime/checkpoint/checkpoints.cpp
  runtime/checkpoint/cut.cpp
  runtime/checkpoint/group_copy.cpp
  runtime/checkpoint/group_rebuild.cpp
  runtime/checkpoint/image_check.cpp
  runtime/checkpoint/image_file.cpp
  runtime/checkpoint/in_flight.cpp
  runtime/checkpoint/queue_draft.cpp
  runtime/checkpoint/restore.cpp
  runtime/checkpoint/tables.cpp
  runtime/checkpoint/type_match.cpp
  mailbox/courier.cpp
  mailbox/future.cpp
  mailbox/gate.cpp
  mailbox/inbox.cpp
  mailbox/job_thread.cpp
  mailbox/journal.cpp
  mailbox/lanes.cpp
  mailbox/mailbox.cpp
  mailbox/names.cpp
  mailbox/outlets.cpp
  mailbox/packer.cpp
  mailbox/parcels.cpp
  mailbox/ports.cpp
  mailbox/relay.cpp
  mailbox/replies.cpp
  mailbox/sending.cpp
  mailbox/services.cpp
  mailbox/simulator.cpp
  mailbox/status.cpp
  mailbox/thread_lanes.cpp
  mailbox/turnstile.cpp
  runtime/addresses.cpp
  runtime/buffers.cpp
  runtime/capture.cpp
  runtime/group_memory.cpp
  runtime/group_states.cpp
  runtime/groups.cpp
  runtime/keeper.cpp
  runtime/metrics/backlog.cpp
  runtime/metrics/metered_type.cpp
  runtime/metrics/prometheus.cpp
  runtime/metrics/readings.cpp
  runtime/metrics/tracer.cpp
  runtime/migration.cpp
  runtime/node_memory.cpp
  runtime/nodes/distribution.cpp
  runtime/nodes/fleet.cpp
  runtime/nodes/local_station.cpp
  runtime/nodes/roster.cpp
  runtime/reloader.cpp
  runtime/runtime.cpp
  runtime/simulation.cpp
  runtime/startup.cpp
  runtime/system.cpp
  runtime/watchdog.cpp
  support/errors.cpp
  support/files.cpp
  support/log.cpp
  support/named_layout.cpp
  support/process.cpp)
add_library(ringlet::ringlet ALIAS ringlet)
# Its files are short and their headers long, so compiling them together is several times faster.
set_target_properties(ringlet PROPERTIES
  POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
# Each release has a binary interface of its own.
set_target_properties(ringlet PROPERTIES VERSION ${PROJECT_VERSION})

if(CMAKE_UNITY_BUILD)
  set_target_properties(ringlet PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
endif()

# Makes <ringlet/actors/...> work before installation too.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include/ringlet")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/actors" "${PROJECT_BINARY_DIR}/include/ringlet/actors" SYMBOLIC)

target_compile_features(ringlet PUBLIC cxx_std_20)
target_compile_options(ringlet PRIVATE -fno-semantic-interposition)
target_include_directories(ringlet PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/device>"
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_include_directories(ringlet PRIVATE .)
target_include_directories(ringlet SYSTEM PRIVATE
  "${RINGLET_CONCURRENTQUEUE_INCLUDE_DIR}" "${RINGLET_MSGPACK_INCLUDE_DIR}"
  "${RINGLET_JSON_INCLUDE_DIR}" "${RINGLET_XXHASH_INCLUDE_DIR}")
# With its inlining hints, xxHash does not compile at -Og.
target_compile_definitions(ringlet PRIVATE MSGPACK_NO_BOOST XXH_INLINE_ALL XXH_NO_INLINE_HINTS=1)
target_link_libraries(ringlet PRIVATE spdlog::spdlog fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

# For our own programs that reach below the public headers.
add_library(ringlet_internals INTERFACE)
target_include_directories(ringlet_internals INTERFACE .)
target_link_libraries(ringlet_internals INTERFACE ringlet spdlog::spdlog fmt::fmt)

if(RINGLET_WITH_MPI)
  add_subdirectory(cluster)
endif()

if(RINGLET_BUILD_CLI)
  add_subdirectory(cli)
endif()

file(GLOB builtin_headers CONFIGURE_DEPENDS
  "${PROJECT_SOURCE_DIR}/device/ringlet/*" "${PROJECT_SOURCE_DIR}/device/std/*")
foreach(header actor address buffer context dead_letters notices phase pool promise supervision team
               text time topic traits views detail/access detail/actor_type detail/codec detail/exports
               detail/handlers detail/layout detail/schema)
  list(APPEND builtin_headers "${PROJECT_SOURCE_DIR}/include/ringlet/${header}.hpp")
endforeach()
add_custom_command(OUTPUT builtin_headers.cpp
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" "-DHEADERS=${builtin_headers}"
          -DOUTPUT=builtin_headers.cpp -P "${PROJECT_SOURCE_DIR}/cmake/EmbedHeaders.cmake"
  DEPENDS ${builtin_headers} "${PROJECT_SOURCE_DIR}/cmake/EmbedHeaders.cmake"
  COMMENT "Embedding the device headers"
  VERBATIM)
target_sources(ringlet PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/builtin_headers.cpp")
set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/builtin_headers.cpp" PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)

if(NOT RINGLET_WITH_CUDA)
  target_sources(ringlet PRIVATE backend/cuda/absent.cpp)
  target_compile_definitions(ringlet INTERFACE RINGLET_DETAIL_CPU_ONLY)
  return()
endif()

target_sources(ringlet PRIVATE
  backend/cuda/cuda_backend.cpp
  backend/cuda/errands.cpp
  backend/cuda/node_clock.cpp
  backend/cuda/program.cpp
  backend/cuda/revision.cpp
  compiler/binary.cpp
  compiler/cache_entry.cpp
  compiler/compile_queue.cpp
  compiler/compiler.cpp
  compiler/disk_cache.cpp
  compiler/gatherer.cpp
  compiler/includes.cpp
  compiler/nvrtc_program.cpp
  compiler/ptx.cpp
  compiler/request.cpp
  cuda/assembler.cpp
  cuda/context.cpp
  cuda/driver.cpp
  cuda/handles.cpp
  cuda/nvrtc.cpp
  cuda/nvtx.cpp
  cuda/shared_library.cpp
  cuda/toolkit.cpp
  generator/diagnostics.cpp
  generator/generator.cpp
  generator/host_source.cpp
  generator/kernel_source.cpp
  generator/listing.cpp
  generator/sources.cpp
  generator/validation.cpp
  graph/capture.cpp
  graph/dot.cpp
  graph/fusion.cpp
  graph/graph.cpp
  graph/host_call.cpp
  graph/instance.cpp
  graph/kernel_node.cpp
  graph/library.cpp
  graph/ordering.cpp
  launcher/clock_probe.cpp
  launcher/completion.cpp
  launcher/cooperative.cpp
  launcher/device.cpp
  launcher/kernel.cpp
  launcher/module.cpp
  launcher/shapes.cpp
  mailbox/forwarder.cpp
  runtime/pipeline.cpp
  runtime/stream_waits.cpp)
# Only the toolkit's headers: the driver and NVRTC are loaded at run time.
target_include_directories(ringlet SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_include_directories(ringlet_internals SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit_root)
target_compile_definitions(ringlet PRIVATE "RINGLET_TOOLKIT_ROOT=\"${toolkit_root}\"")

add_executable(ringlet-stubgen generator/stubgen_main.cpp)
add_executable(ringlet::stubgen ALIAS ringlet-stubgen)
file(RELATIVE_PATH to_libraries "/${CMAKE_INSTALL_LIBEXECDIR}" "/${CMAKE_INSTALL_LIBDIR}")
set_target_properties(ringlet-stubgen PROPERTIES
  EXPORT_NAME stubgen INSTALL_RPATH "$ORIGIN/${to_libraries}" INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(ringlet-stubgen PRIVATE ringlet_internals)
