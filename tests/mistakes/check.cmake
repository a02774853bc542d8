# Builds with the macro MISTAKE, and expects the first error to match EXPECTED and to be on the line
# that HEADER marks for it, if any. With STUBGEN it builds as ringlet_add_actors does.
set(here "${CMAKE_CURRENT_LIST_DIR}")
set(source "${here}/host.cpp")
set(status 0)
if(STUBGEN)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${MISTAKE}.cpp")
  # The others show before there is a cubin, which takes most of the time.
  if(MISTAKE STREQUAL "UNDEFINED_FUNCTION")
    set(cubin architecture=90)
  endif()
  execute_process(COMMAND "${STUBGEN}" "output=${source}" "depfile=${source}.d" anchor=anchor
                          ${cubin} "compiler=${COMPILER}" "define=${MISTAKE}" "header=${here}/${HEADER}"
                  RESULT_VARIABLE status ERROR_VARIABLE log)
endif()
if(status EQUAL 0)
  execute_process(COMMAND "${COMPILER}" -std=c++20 -fsyntax-only "-D${MISTAKE}"
                          "-I${here}/../../include" "${source}"
                  RESULT_VARIABLE status ERROR_VARIABLE log)
endif()
if(status EQUAL 0)
  message(FATAL_ERROR "it compiled")
endif()

string(REGEX MATCH "[^\n]*error[^\n]*" first_error "${log}")
if(NOT first_error MATCHES "${EXPECTED}")
  message(FATAL_ERROR "the first error does not match ${EXPECTED}:\n${log}")
endif()

file(READ "${here}/${HEADER}" text)
string(FIND "${text}" "line of ${MISTAKE}" marker)
if(STUBGEN AND marker GREATER -1)
  string(SUBSTRING "${text}" 0 ${marker} before)
  string(REGEX REPLACE "[^\n]" "" breaks "\n${before}")
  string(LENGTH "${breaks}" line)
  if(NOT first_error MATCHES "${HEADER}[(:]${line}[):]")
    message(FATAL_ERROR "the first error is not at ${HEADER}:${line}:\n${log}")
  endif()
endif()
