if(NOT RINGLET_WITH_CUDA)
  message(FATAL_ERROR "The benchmarks measure the CUDA backend, and need the toolkit")
endif()
find_package(benchmark REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(ringlet-bench
  baselines.cu checkpoint.cpp latency.cpp main.cpp neighbours.cpp reload.cpp report.cpp
  throughput.cpp tools.cpp)
target_link_libraries(ringlet-bench PRIVATE
  ringlet_foreign_calls ringlet::ringlet benchmark::benchmark nlohmann_json::nlohmann_json)
set_target_properties(ringlet-bench PROPERTIES CUDA_STANDARD 17)
ringlet_add_actors(ringlet-bench actors.hpp)
