find_package(GTest REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED)
include(GoogleTest)

add_library(test_backends STATIC support/backends.cpp)
target_compile_options(test_backends PRIVATE -Og)
target_include_directories(test_backends PUBLIC .)
target_link_libraries(test_backends PUBLIC ringlet::ringlet GTest::gmock)
add_library(test_support STATIC support/main.cpp)
target_compile_options(test_support PRIVATE -Og)
target_link_libraries(test_support PUBLIC test_backends)
if(TARGET ringlet::cluster)
  target_link_libraries(test_support PRIVATE ringlet::cluster)
  target_compile_definitions(test_support PRIVATE RINGLET_TEST_CLUSTER)
endif()
set(default_test_data "${PROJECT_SOURCE_DIR}/../shared/data")
target_compile_definitions(test_backends PRIVATE "RINGLET_DEFAULT_TEST_DATA=\"${default_test_data}\"")

function(add_suite name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support)
  # Most of a test's compile time goes into what the files of a suite share.
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${name} PRIVATE -Og)
  gtest_discover_tests(${name} NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 150 LABELS ${name})
endfunction()

add_suite(behaviour-tests
  mailbox/ask_test.cpp
  mailbox/ports_test.cpp
  runtime/buffers_test.cpp
  runtime/floods_test.cpp
  runtime/independent_nodes_test.cpp
  runtime/launch_thread_test.cpp
  runtime/live_move_test.cpp
  runtime/nodes_test.cpp
  runtime/order_test.cpp
  runtime/sizes_test.cpp
  runtime/system_test.cpp)
target_link_libraries(behaviour-tests PRIVATE ringlet_internals)
ringlet_add_actors(behaviour-tests actors/basics.hpp actors/buffers.hpp actors/floods.hpp
                   actors/library.hpp actors/movers.hpp actors/promises.hpp actors/sizes.hpp)

if(RINGLET_WITH_CUDA)
  target_sources(behaviour-tests PRIVATE runtime/neighbours_test.cpp)
  target_compile_definitions(behaviour-tests PRIVATE RINGLET_TEST_CUDA)
  target_link_libraries(behaviour-tests PRIVATE ringlet_foreign_calls)
endif()

add_suite(model-tests
  model/backlog_test.cpp model/crowds_test.cpp model/keys_test.cpp model/lifecycle_test.cpp model/metrics_test.cpp
  model/shortcuts_test.cpp model/supervision_test.cpp model/teams_test.cpp model/timers_test.cpp)
target_link_libraries(model-tests PRIVATE ringlet_internals nlohmann_json::nlohmann_json)
ringlet_add_actors(model-tests actors/clocks.hpp actors/crowds.hpp actors/folder.hpp actors/lives.hpp
                   actors/teams.hpp)

add_suite(packed-tests model/msgpack_test.cpp model/packed_test.cpp)
target_link_libraries(packed-tests PRIVATE ringlet_internals nlohmann_json::nlohmann_json)
target_include_directories(packed-tests SYSTEM PRIVATE "${RINGLET_MSGPACK_INCLUDE_DIR}")
target_compile_definitions(packed-tests PRIVATE MSGPACK_NO_BOOST)
ringlet_add_actors(packed-tests actors/packers.hpp)

add_subdirectory(checkpoint)
add_subdirectory(collective)
add_subdirectory(library)
add_subdirectory(losses)
add_subdirectory(state)
add_subdirectory(timeline)
add_subdirectory(types)

add_suite(small-kernel-tests runtime/reload_test.cpp runtime/small_kernel_test.cpp state/loaded_containers_test.cpp)
target_link_libraries(small-kernel-tests PRIVATE ringlet_internals)
target_compile_definitions(small-kernel-tests PRIVATE LABEL_FACTOR=10)
ringlet_add_actors(small-kernel-tests actors/exporter.hpp actors/reloaded.hpp actors/volley.hpp)

add_suite(dynamic-tests dynamic/dynamic_test.cpp)
target_link_libraries(dynamic-tests PRIVATE ringlet_internals)

add_suite(fault-tests faults/faults_test.cpp faults/overruns_test.cpp)
target_link_libraries(fault-tests PRIVATE ringlet_internals)
ringlet_add_actors(fault-tests actors/saboteurs.hpp)

add_library(gossip_actors STATIC stress/script.cpp)
target_compile_options(gossip_actors PRIVATE -Og)
target_include_directories(gossip_actors PUBLIC .)
target_link_libraries(gossip_actors PUBLIC ringlet_internals)
ringlet_add_actors(gossip_actors actors/gossip.hpp actors/whispers.hpp)

add_suite(random-tests stress/random_test.cpp)
target_link_libraries(random-tests PRIVATE gossip_actors)

add_suite(stress-tests
  limits/limits_test.cpp stress/resources.cpp stress/shortage_test.cpp stress/soak_test.cpp)
target_link_libraries(stress-tests PRIVATE gossip_actors)
target_link_options(stress-tests PRIVATE "LINKER:--wrap=mmap,--wrap=munmap")

add_suite(kit-tests kit/assert_test.cpp kit/harness_test.cpp kit/simulation_test.cpp)
target_link_libraries(kit-tests PRIVATE ringlet_internals)
set_source_files_properties(kit/assert_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_suite(file-tests files/files_test.cpp)
target_link_libraries(file-tests PRIVATE ringlet_internals)
if(NOT BUILD_SHARED_LIBS)
  target_compile_definitions(file-tests PRIVATE RINGLET_TEST_WRAPS_FSYNC)
endif()
target_link_options(file-tests PRIVATE "LINKER:--wrap=fsync")

add_suite(anomaly-tests examples/anomaly_test.cpp)
target_link_libraries(anomaly-tests PRIVATE anomaly_series)

add_suite(unit-tests runtime/addresses_test.cpp runtime/distribution_test.cpp runtime/numa_test.cpp
  wire/group_table_test.cpp wire/growth_test.cpp wire/slot_test.cpp)
target_link_libraries(unit-tests PRIVATE ringlet_internals)

if(RINGLET_WITH_CUDA)
  add_suite(tools-tests
    generator/generator_test.cpp generator/listing_test.cpp
    toolkit/compiler/cache_test.cpp toolkit/compiler/compiler_test.cpp
    toolkit/graph/fusion_test.cpp toolkit/graph/graph_test.cpp toolkit/graph/ordering_test.cpp
    toolkit/launcher/cooperative_test.cpp toolkit/launcher/kernel_test.cpp toolkit/launcher/shapes_test.cpp)
  target_link_libraries(tools-tests PRIVATE ringlet_internals ringlet_foreign_calls)
  target_compile_definitions(tools-tests PRIVATE BONUS=100)

  add_suite(pipeline-tests runtime/device_columns_test.cpp runtime/pipeline_test.cpp)
  target_link_libraries(pipeline-tests PRIVATE ringlet_foreign_calls)
  ringlet_add_actors(pipeline-tests actors/digests.hpp actors/stages.hpp)

  add_library(old_driver MODULE faults/old_driver.cpp)
  set_target_properties(old_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
    LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:fault-tests>/old-driver")
  add_library(two_old_gpus MODULE faults/idle_driver.cpp faults/two_old_gpus.cpp)
  target_include_directories(two_old_gpus PRIVATE ../src)
  target_include_directories(two_old_gpus SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_target_properties(two_old_gpus PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 UNITY_BUILD OFF
    LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:fault-tests>/two-old-gpus")
  add_dependencies(fault-tests old_driver two_old_gpus)
  target_sources(fault-tests PRIVATE faults/driver_test.cpp)
  target_compile_definitions(stress-tests PRIVATE RINGLET_TEST_CUDA)

  add_library(torch_neighbour MODULE torch/neighbour.cpp)
  set_target_properties(torch_neighbour PROPERTIES LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:fault-tests>")
  target_compile_options(torch_neighbour PRIVATE -Og)
  target_include_directories(torch_neighbour PRIVATE .)
  target_link_libraries(torch_neighbour PRIVATE ringlet::ringlet)
  ringlet_add_actors(torch_neighbour actors/whispers.hpp)
  add_test(NAME neighbours.pytorch
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/torch/train.py" "$<TARGET_FILE:torch_neighbour>")
  set_tests_properties(neighbours.pytorch PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 150)

  add_subdirectory(generator/wrapper)
endif()

foreach(model host_queue idleness live_move migration outbox parking queue ring_flow turnover waking waves)
  add_test(NAME spin.${model}
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/spin/check.sh" "${CMAKE_CURRENT_SOURCE_DIR}/spin/${model}.pml")
  set_tests_properties(spin.${model} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 150)
endforeach()

add_test(NAME limits.compiled COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/limits/check.sh" "${CMAKE_CXX_COMPILER}")

add_subdirectory(mistakes)
if(TARGET ringlet::cluster)
  add_subdirectory(cluster)
endif()

# Each program checks its result against an independent answer.
function(add_program_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg NEEDS_GPU "" "")
  foreach(backend cpu cuda)
    set(needs ${backend})
    if(arg_NEEDS_GPU)
      set(needs cuda)
    endif()
    add_test(NAME programs.${name}/${backend}
      COMMAND "${PROJECT_SOURCE_DIR}/tests/examples/on_backend.sh"
              "$<TARGET_FILE:small-kernel-tests>" ${needs} ${backend} ${arg_UNPARSED_ARGUMENTS})
    set_tests_properties(programs.${name}/${backend} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 150)
  endforeach()
endfunction()

add_executable(static-systems runtime/exit_main.cpp)
target_include_directories(static-systems PRIVATE .)
target_link_libraries(static-systems PRIVATE ringlet::ringlet)
ringlet_add_actors(static-systems actors/forwarder.hpp)
add_program_test(static-systems "$<TARGET_FILE:static-systems>")
set_tests_properties(programs.static-systems/cuda PROPERTIES FAIL_REGULAR_EXPRESSION "CUDA.error|CUDA_ERROR")

foreach(program bank order-book predator-prey skynet spiking-network vector-search)
  add_program_test(${program} "$<TARGET_FILE:${program}>")
endforeach()
add_program_test(bank.killed "${CMAKE_CURRENT_SOURCE_DIR}/examples/bank_killed.sh" "$<TARGET_FILE:bank>")
foreach(graph grid power-law)
  add_program_test(shortest-paths.${graph} "$<TARGET_FILE:shortest-paths>" --check ${graph})
endforeach()
set(command "${CMAKE_CURRENT_SOURCE_DIR}/examples/shortest_paths_command.sh"
            "$<TARGET_FILE:shortest-paths>" "${default_test_data}")
add_program_test(shortest-paths.command ${command})
add_program_test(shortest-paths.published ${command} published)

add_program_test(phold "${CMAKE_CURRENT_SOURCE_DIR}/examples/phold_command.sh" "$<TARGET_FILE:phold>")
add_program_test(fat-tree "${CMAKE_CURRENT_SOURCE_DIR}/examples/fat_tree_command.sh" "$<TARGET_FILE:fat-tree>")
add_program_test(nexmark "${CMAKE_CURRENT_SOURCE_DIR}/examples/nexmark_command.sh" "$<TARGET_FILE:nexmark>")

if(RINGLET_WITH_CUDA)
  add_program_test(generated-unit "${CMAKE_COMMAND}" -E env
                   "RINGLET_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache" "$<TARGET_FILE:run-unit>")
endif()

if(TARGET batching-service)
  add_program_test(batching-service "$<TARGET_FILE:batching-service>" NEEDS_GPU)
endif()

if(TARGET ringlet-cli)
  add_subdirectory(cli)
endif()
if(TARGET ringlet-python)
  add_subdirectory(python)
endif()

if(RINGLET_WITH_CUDA)
  add_library(nvtx_recorder MODULE nvtx/recorder.cpp)
  set_target_properties(nvtx_recorder PROPERTIES LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:fault-tests>")
  target_include_directories(nvtx_recorder SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  add_test(NAME nvtx.compile COMMAND tools-tests "--gtest_filter=Compiler.FindsKernels*")
  add_test(NAME nvtx.lease/cuda COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/examples/on_backend.sh"
           "$<TARGET_FILE:small-kernel-tests>" cuda cuda "$<TARGET_FILE:counter>")
  set_tests_properties(nvtx.compile PROPERTIES PASS_REGULAR_EXPRESSION "range Ringlet: compile kernel.cu")
  set_tests_properties(nvtx.lease/cuda PROPERTIES PASS_REGULAR_EXPRESSION "range Ringlet: lease")
  set_tests_properties(nvtx.compile nvtx.lease/cuda PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 150
    ENVIRONMENT "NVTX_INJECTION64_PATH=$<TARGET_FILE:nvtx_recorder>")
endif()

add_test(NAME programs.bad-argument COMMAND bank --seed -1)
set_tests_properties(programs.bad-argument PROPERTIES
  PASS_REGULAR_EXPRESSION "^bank: --seed needs a whole number")

add_test(NAME programs.anomaly
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/examples/anomaly_command.sh" "$<TARGET_FILE:anomaly>")
add_test(NAME programs.demo COMMAND anomaly-demo)
add_test(NAME includes COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/includes.sh" "${CMAKE_CXX_COMPILER}")
add_subdirectory(docs)
add_subdirectory(package)
set_tests_properties(programs.anomaly programs.demo PROPERTIES TIMEOUT 400)
