find_package(Threads REQUIRED)

add_executable(counter counter/main.cpp)
target_link_libraries(counter PRIVATE ringlet::ringlet)
ringlet_add_actors(counter counter/counter.hpp)

add_library(example_tables STATIC common/csv.cpp common/decimals.cpp common/table.cpp)
target_compile_features(example_tables PUBLIC cxx_std_20)
set_target_properties(example_tables PROPERTIES UNITY_BUILD ON)

add_library(anomaly_series STATIC anomaly/scoring.cpp anomaly/series.cpp)
target_include_directories(anomaly_series PUBLIC anomaly)
target_link_libraries(anomaly_series PUBLIC ringlet::ringlet example_tables Threads::Threads)
ringlet_add_actors(anomaly_series "${PROJECT_SOURCE_DIR}/actors/anomaly_detector.hpp")

add_executable(anomaly anomaly/main.cpp)
target_link_libraries(anomaly PRIVATE anomaly_series)

add_executable(anomaly-demo anomaly/demo.cpp)
target_link_libraries(anomaly-demo PRIVATE anomaly_series)

foreach(program bank order-book shortest-paths skynet spiking-network vector-search)
  file(GLOB sources CONFIGURE_DEPENDS "${program}/*.cpp")
  string(REPLACE "-" "_" actors "${program}")
  add_executable(${program} ${sources})
  target_link_libraries(${program} PRIVATE ringlet::ringlet)
  ringlet_add_actors(${program} "${PROJECT_SOURCE_DIR}/actors/${actors}.hpp")
  if(TARGET ringlet::cluster)
    target_link_libraries(${program} PRIVATE ringlet::cluster)
    target_compile_definitions(${program} PRIVATE EXAMPLE_WITH_CLUSTER)
  endif()
endforeach()
target_link_libraries(shortest-paths PRIVATE example_tables)

if(RINGLET_WITH_CUDA AND TARGET CUDA::cublas)
  add_executable(batching-service batching-service/main.cpp batching-service/model.cpp)
  target_link_libraries(batching-service PRIVATE ringlet::ringlet CUDA::cublas CUDA::cudart_static)
  ringlet_add_actors(batching-service batching-service/batcher.hpp)
endif()
