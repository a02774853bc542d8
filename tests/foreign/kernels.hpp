#pragma once

struct CUfunc_st;
struct CUstream_st;

namespace foreign {

/// `increment(unsigned*)`, as nvcc compiled it.
CUfunc_st* increment_kernel();

/// Doubles the value, with a kernel that has not been launched before. There are 16.
void double_with_unloaded_kernel(CUstream_st* stream, unsigned* value);

}  // namespace foreign
