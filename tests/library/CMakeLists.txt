find_path(RINGLET_GLM_INCLUDE_DIR glm/glm.hpp REQUIRED)

add_suite(library-tests library_test.cpp)
# Ringlet finds a glm that is in the system's folders by itself.
if(NOT RINGLET_GLM_INCLUDE_DIR IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  target_include_directories(library-tests SYSTEM PRIVATE "${RINGLET_GLM_INCLUDE_DIR}")
endif()
if(RINGLET_WITH_CUDA)
  target_link_libraries(library-tests PRIVATE CUDA::toolkit)
endif()
# Clang warns of what libstdc++ 12 itself calls in std::stable_sort.
target_compile_options(library-tests PRIVATE -Wno-deprecated-declarations)
ringlet_add_actors(library-tests algorithms.hpp dice.hpp maths.hpp text.hpp values.hpp)

# A program of its own, since its macros would break the other actors' headers.
add_suite(name-tests names_test.cpp)
ringlet_add_actors(name-tests names.hpp)

add_library(macros_first STATIC macros_first.cpp)
target_compile_options(macros_first PRIVATE -O0)
target_compile_definitions(macros_first PRIVATE A I=1 K=1 M=1 R=1)
target_link_libraries(macros_first PRIVATE ringlet::ringlet)
ringlet_add_actors(macros_first names.hpp NO_EMBED)
