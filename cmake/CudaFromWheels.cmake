# Sets what the build takes from FindCUDAToolkit, from NVIDIA's wheels in the Python environment.
# They have NVRTC, nvJitLink and the headers, which is all that the library needs.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import nvidia.cu13 as wheels; print(*wheels.__path__, sep=';')"
  OUTPUT_VARIABLE wheel_roots OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
list(GET wheel_roots 0 wheel_root)
set(CUDAToolkit_FOUND TRUE)
set(CUDAToolkit_BIN_DIR "${wheel_root}/bin")
set(CUDAToolkit_INCLUDE_DIRS "${wheel_root}/include")
