find_package(CLI11 2.1 REQUIRED CONFIG)

add_executable(ringlet-cli
  answer_printer.cpp check.cpp directory.cpp doctor.cpp inspect.cpp json_input.cpp
  json_number.cpp json_output.cpp json_parser.cpp line_reader.cpp link_doctor.cpp main.cpp new_project.cpp outputs.cpp
  request.cpp run.cpp source.cpp stop_request.cpp versions.cpp)
if(RINGLET_WITH_CUDA)
  target_sources(ringlet-cli PRIVATE gpu_doctor.cpp gpu_tools.cpp)
else()
  target_sources(ringlet-cli PRIVATE no_gpu_tools.cpp)
endif()
target_link_libraries(ringlet-cli PRIVATE ringlet_internals CLI11::CLI11)
target_include_directories(ringlet-cli SYSTEM PRIVATE
  "${RINGLET_JSON_INCLUDE_DIR}" "${RINGLET_MSGPACK_INCLUDE_DIR}")
target_compile_definitions(ringlet-cli PRIVATE MSGPACK_NO_BOOST
  "RINGLET_VERSION=\"${PROJECT_VERSION}\"" "RINGLET_INCLUDE_FOLDER=\"${CMAKE_INSTALL_INCLUDEDIR}\"")
file(RELATIVE_PATH to_libraries "/${CMAKE_INSTALL_BINDIR}" "/${CMAKE_INSTALL_LIBDIR}")
set_target_properties(ringlet-cli PROPERTIES
  OUTPUT_NAME ringlet UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  INSTALL_RPATH "$ORIGIN/${to_libraries}" INSTALL_RPATH_USE_LINK_PATH ON)
