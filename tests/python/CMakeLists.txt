set(pytest "${CMAKE_COMMAND}" -E env "PYTHONPATH=${PROJECT_BINARY_DIR}/python"
           "${Python_EXECUTABLE}" -m pytest -q "${CMAKE_CURRENT_SOURCE_DIR}")
add_test(NAME python/cpu COMMAND ${pytest} -m "not gpu")
add_test(NAME python/cuda COMMAND "${PROJECT_SOURCE_DIR}/tests/examples/on_backend.sh"
         "$<TARGET_FILE:small-kernel-tests>" cuda cuda ${pytest} -m gpu)
# The cost makes the long one start first.
set_tests_properties(python/cpu python/cuda PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 COST 900)
