add_library(ringlet-cluster
  calls.cpp cluster.cpp definitions.cpp exchange.cpp follower.cpp follower_host.cpp host_links.cpp
  hosted_system.cpp leader.cpp meetings.cpp mpi_transport.cpp remote_rank.cpp spmd.cpp)
add_library(ringlet::cluster ALIAS ringlet-cluster)
set_target_properties(ringlet-cluster PROPERTIES
  EXPORT_NAME cluster POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON VERSION ${PROJECT_VERSION}
  INSTALL_RPATH "$ORIGIN")
target_include_directories(ringlet-cluster PRIVATE .. "${private_headers}")
target_include_directories(ringlet-cluster SYSTEM PRIVATE "${RINGLET_CONCURRENTQUEUE_INCLUDE_DIR}")
target_link_libraries(ringlet-cluster PUBLIC ringlet MPI::MPI_CXX PRIVATE spdlog::spdlog fmt::fmt ${CMAKE_DL_LIBS})
