if(NOT RINGLET_WITH_CUDA OR NOT RINGLET_WITH_MPI)
  message(FATAL_ERROR "The benchmarks need the CUDA toolkit and MPI")
endif()
find_package(benchmark REQUIRED)
find_package(nlohmann_json REQUIRED)

# Checks, during the build, a header that a program compiles for the GPU only when it runs. That
# shows the header's mistakes on a machine with no GPU.
function(check_at_build program header)
  cmake_path(GET header STEM name)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${name}.checked")
  add_custom_command(OUTPUT "${output}"
    COMMAND ringlet::stubgen "output=${output}" "depfile=${output}.d" anchor=unused
            "header=${CMAKE_CURRENT_SOURCE_DIR}/${header}" "include=${PROJECT_BINARY_DIR}/include"
    DEPENDS ${header} DEPFILE "${output}.d" VERBATIM)
  target_sources(${program} PRIVATE "${output}")
endfunction()

add_library(bench_support STATIC children.cpp report.cpp)
target_include_directories(bench_support PUBLIC .)
target_link_libraries(bench_support
  PUBLIC ringlet_foreign_calls ringlet_internals
  PRIVATE benchmark::benchmark nlohmann_json::nlohmann_json)

add_executable(ringlet-bench
  baselines.cu checkpoint.cpp compile.cpp fault.cpp features.cpp footprint.cpp latency.cpp main.cpp
  metrics.cpp neighbours.cpp nodes.cpp reload.cpp scaling.cpp shapes.cpp throughput.cpp tools.cpp types.cpp)
target_link_libraries(ringlet-bench PRIVATE bench_support)
ringlet_add_actors(ringlet-bench actors.hpp feature_actors.hpp SEVERAL_NODES)
check_at_build(ringlet-bench shaped_relays.hpp)
check_at_build(ringlet-bench many_types.hpp)

add_executable(ringlet-bench-state state.cpp)
target_link_libraries(ringlet-bench-state PRIVATE bench_support)
ringlet_add_actors(ringlet-bench-state container_actors.hpp growing_actors.hpp)

add_executable(ringlet-bench-timelines phold_kernel.cu timelines.cpp)
target_link_libraries(ringlet-bench-timelines PRIVATE bench_support)
# Before 3.25.2, CMake does not know that nvcc takes C++20.
set_source_files_properties(phold_kernel.cu PROPERTIES COMPILE_OPTIONS "-std=c++20;--expt-relaxed-constexpr")
ringlet_add_actors(ringlet-bench-timelines ../examples/phold/actors.hpp)

set(paths "${PROJECT_SOURCE_DIR}/examples/shortest-paths")
add_executable(ringlet-studies
  studies/crowds.cpp studies/main.cpp studies/paths.cpp studies/savina.cpp studies/services.cpp studies/sizes.cpp
  "${paths}/graph.cpp" "${paths}/search.cpp")
target_include_directories(ringlet-studies PRIVATE "${paths}")
target_link_libraries(ringlet-studies PRIVATE bench_support)
target_compile_definitions(ringlet-studies PRIVATE "RINGLET_ACTOR_HEADERS=\"${PROJECT_BINARY_DIR}/include\"")
ringlet_add_actors(ringlet-studies studies/actors.hpp)
check_at_build(ringlet-studies studies/kernels.cuh)

set_target_properties(bench_support ringlet-studies ringlet-bench PROPERTIES CUDA_STANDARD 17 UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(ringlet-bench-cluster cluster.cpp)
target_link_libraries(ringlet-bench-cluster PRIVATE ringlet::cluster)
add_dependencies(ringlet-bench ringlet-bench-cluster)

# The workloads are written for the interface of CAF 0.17, which later versions have replaced.
find_library(RINGLET_CAF_LIBRARY caf_core)
find_path(RINGLET_CAF_INCLUDE_DIR caf/atom.hpp)
if(RINGLET_CAF_LIBRARY AND RINGLET_CAF_INCLUDE_DIR)
  find_package(Threads REQUIRED)
  add_executable(ringlet-bench-caf caf/main.cpp caf/reports.cpp caf/rows.cpp caf/savina.cpp)
  target_include_directories(ringlet-bench-caf SYSTEM PRIVATE "${RINGLET_CAF_INCLUDE_DIR}")
  target_link_libraries(ringlet-bench-caf PRIVATE "${RINGLET_CAF_LIBRARY}" Threads::Threads)
  set_target_properties(ringlet-bench-caf PROPERTIES CXX_STANDARD 17 UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_dependencies(bench_support ringlet-bench-caf)
else()
  message(STATUS "CAF 0.17 was not found, so the benchmarks leave it out")
endif()
