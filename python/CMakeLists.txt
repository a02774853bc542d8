find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
set(Python_EXECUTABLE "${Python_EXECUTABLE}" PARENT_SCOPE)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
# nanobind's own sources are not written for this project's warnings.
get_directory_property(warnings COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
find_package(nanobind CONFIG REQUIRED)

list(APPEND sources buffers bulk groups interpreter metrics module ports sending system timelines types)
if(RINGLET_WITH_CUDA)
  list(APPEND sources device)
else()
  list(APPEND sources no_device)
endif()
list(TRANSFORM sources REPLACE ".+" "native/\\0.cpp")
nanobind_add_module(ringlet-python NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(ringlet-python PRIVATE ringlet_internals)
target_compile_options(ringlet-python PRIVATE ${warnings})
target_compile_definitions(ringlet-python PRIVATE "RINGLET_VERSION=\"${PROJECT_VERSION}\"")
set_target_properties(ringlet-python PROPERTIES
  OUTPUT_NAME _native UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/ringlet"
  INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")

if(SKBUILD)
  # A wheel holds no symbolic link, so a library with a version in its name would be there twice.
  set_property(TARGET ringlet PROPERTY VERSION)
  install(TARGETS ringlet-python LIBRARY DESTINATION .)
  return()
endif()

# The build folder has the package too, as links to its sources, for PYTHONPATH.
file(GLOB entries CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/ringlet" ringlet/*)
list(REMOVE_ITEM entries __pycache__)
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/ringlet")
foreach(entry IN LISTS entries)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/ringlet/${entry}" "${CMAKE_CURRENT_BINARY_DIR}/ringlet/${entry}" SYMBOLIC)
endforeach()
file(CREATE_LINK "${PROJECT_BINARY_DIR}/bin" "${CMAKE_CURRENT_BINARY_DIR}/ringlet/bin" SYMBOLIC)
