set(alike "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}" "-DRINGLET_NVRTC_OPTIONS=${RINGLET_NVRTC_OPTIONS}")
set(this_build "${PROJECT_BINARY_DIR}" "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" ${alike})
add_test(NAME package.installed COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/installed.sh" ${this_build})
if(TARGET ringlet-cli AND PROJECT_IS_TOP_LEVEL)
  add_test(NAME package.cpack COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/cpack.sh" ${this_build})
endif()

# With clang if there is one, so that both compilers build the library and a program.
find_program(RINGLET_OTHER_COMPILER NAMES clang++-22 clang++ "${CMAKE_CXX_COMPILER}")
add_test(NAME package.fetched COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/fetched.sh" ${alike}
         "-DCMAKE_CXX_COMPILER=${RINGLET_OTHER_COMPILER}" "-DRINGLET_WITH_CUDA=${RINGLET_WITH_CUDA}")

get_property(tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${tests} PROPERTIES TIMEOUT 400)
