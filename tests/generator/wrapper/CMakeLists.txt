add_executable(write-unit write_unit.cpp)
target_link_libraries(write-unit PRIVATE ringlet::ringlet)

set(header "${CMAKE_CURRENT_SOURCE_DIR}/../described.hpp")
add_custom_command(OUTPUT shop.cu COMMAND write-unit "${header}" shop.cu DEPENDS write-unit "${header}" VERBATIM)

add_executable(run-unit run_unit.cpp "${CMAKE_CURRENT_BINARY_DIR}/shop.cu")
target_link_libraries(run-unit PRIVATE ringlet::ringlet)
set_target_properties(run-unit PROPERTIES CUDA_ARCHITECTURES 75-virtual)
# CMake knows this flag only from 3.25.2 on.
target_compile_options(run-unit PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>")
