# Other people's CUDA code, for the tests and the benchmarks to run beside the actors.
add_library(ringlet_foreign_calls STATIC calls.cu filler.cu kernels.cu)
target_include_directories(ringlet_foreign_calls PUBLIC ..)
target_link_libraries(ringlet_foreign_calls PUBLIC CUDA::cudart_static)
set_target_properties(ringlet_foreign_calls PROPERTIES CUDA_STANDARD 17)
