find_package(CLI11 2.1 REQUIRED CONFIG)
# Debian and Ubuntu describe cpp-httplib only to pkg-config. Its flags decide its classes' layout.
find_package(httplib CONFIG QUIET)
if(TARGET httplib::httplib)
  set(httplib httplib::httplib)
else()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(RINGLET_HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib>=0.11)
  set(httplib PkgConfig::RINGLET_HTTPLIB)
endif()

add_executable(ringlet-cli
  answer_printer.cpp check.cpp directory.cpp doctor.cpp emission_port.cpp emission_printer.cpp emission_queue.cpp
  inspect.cpp json_input.cpp json_number.cpp json_output.cpp json_parser.cpp line_reader.cpp link_doctor.cpp
  listen_address.cpp main.cpp metrics_server.cpp new_project.cpp outputs.cpp recipient_fields.cpp request.cpp run.cpp
  source.cpp stop_request.cpp versions.cpp wiring.cpp)
if(RINGLET_WITH_CUDA)
  target_sources(ringlet-cli PRIVATE gpu_doctor.cpp gpu_tools.cpp)
else()
  target_sources(ringlet-cli PRIVATE no_gpu_tools.cpp)
endif()
target_link_libraries(ringlet-cli PRIVATE ringlet_internals CLI11::CLI11 ${httplib})
target_include_directories(ringlet-cli SYSTEM PRIVATE
  "${RINGLET_JSON_INCLUDE_DIR}" "${RINGLET_MSGPACK_INCLUDE_DIR}")
target_compile_definitions(ringlet-cli PRIVATE MSGPACK_NO_BOOST
  "RINGLET_VERSION=\"${PROJECT_VERSION}\"" "RINGLET_INCLUDE_FOLDER=\"${CMAKE_INSTALL_INCLUDEDIR}\"")
file(RELATIVE_PATH to_libraries "/${CMAKE_INSTALL_BINDIR}" "/${CMAKE_INSTALL_LIBDIR}")
set_target_properties(ringlet-cli PROPERTIES
  OUTPUT_NAME ringlet UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  INSTALL_RPATH "$ORIGIN/${to_libraries}" INSTALL_RPATH_USE_LINK_PATH ON)
