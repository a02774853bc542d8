if(NOT RINGLET_WITH_CUDA OR NOT RINGLET_WITH_MPI)
  message(FATAL_ERROR "The benchmarks need the CUDA toolkit and MPI")
endif()
find_package(benchmark REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(ringlet-bench
  baselines.cu checkpoint.cpp latency.cpp main.cpp neighbours.cpp nodes.cpp reload.cpp
  report.cpp throughput.cpp tools.cpp)
target_link_libraries(ringlet-bench PRIVATE
  ringlet_foreign_calls ringlet_internals benchmark::benchmark nlohmann_json::nlohmann_json)
set_target_properties(ringlet-bench PROPERTIES CUDA_STANDARD 17 UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
ringlet_add_actors(ringlet-bench actors.hpp)

add_executable(ringlet-bench-cluster cluster.cpp)
target_link_libraries(ringlet-bench-cluster PRIVATE ringlet::cluster)
add_dependencies(ringlet-bench ringlet-bench-cluster)
