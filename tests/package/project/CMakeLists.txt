# Actors spread over a library and an executable.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

find_package(ringlet REQUIRED OPTIONAL_COMPONENTS cluster)

add_library(doubler STATIC doubler/doubler.cpp)
target_include_directories(doubler PRIVATE doubler/include)
target_compile_definitions(doubler PRIVATE "WORD=\"a b\"")
target_link_libraries(doubler PUBLIC ringlet::ringlet)
ringlet_add_actors(doubler doubler/doubler.hpp NO_EMBED)

add_executable(libraries main.cpp)
ringlet_add_actors(libraries detector.hpp OPTIONS --fmad=false)
target_link_libraries(libraries PRIVATE doubler)

add_executable(only_libraries main.cpp)
target_link_libraries(only_libraries PRIVATE doubler)
target_compile_definitions(only_libraries PRIVATE DOUBLER_ONLY)
ringlet_add_actors(only_libraries)

# Nothing embeds a cubin for this one, so its kernel is compiled at start.
add_executable(compiled_at_start main.cpp)
target_link_libraries(compiled_at_start PRIVATE doubler)
target_compile_definitions(compiled_at_start PRIVATE DOUBLER_ONLY)

if(ringlet_cluster_FOUND)
  add_executable(ranks ranks.cpp)
  target_link_libraries(ranks PRIVATE ringlet::cluster)
endif()
