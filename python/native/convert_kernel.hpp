// The kernel that copies an array of numbers to other strides and another type, and checks that
// each number fits.
#pragma once

#include <cstdint>

namespace ringlet::detail::python {

inline constexpr int most_dimensions = 4;

/// The kernel's source declares the same two structs.
struct StridedArray {
  std::uint64_t data;
  std::int64_t strides[most_dimensions];  ///< In bytes.
  std::int32_t code;                      ///< DLPack's code for the kind of number.
  std::int32_t bits;
};

struct ArrayConversion {
  StridedArray from;
  StridedArray to;
  std::int64_t shape[most_dimensions];
  std::int64_t count;
  /// Unless it is negative, the numbers are indices into this many, and may count from the end.
  std::int64_t limit;
  /// The kernel stores one more than the row of some number that does not fit here.
  std::int64_t* bad_row;
};

inline constexpr const char* convert_kernel_source = R"(
struct StridedArray { char* data; long long strides[4]; int code; int bits; };
struct ArrayConversion {
  StridedArray from, to;
  long long shape[4], count, limit;
  long long* bad_row;
};
enum { signed_code = 0, unsigned_code = 1, float_code = 2, bfloat_code = 4, bool_code = 6 };

__device__ unsigned long long load(const char* at, int bits) {
  return bits == 64   ? *(const unsigned long long*)at
         : bits == 32 ? *(const unsigned*)at
         : bits == 16 ? *(const unsigned short*)at
                      : *(const unsigned char*)at;
}

__device__ void store(char* at, int bits, unsigned long long value) {
  if (bits == 64) *(unsigned long long*)at = value;
  else if (bits == 32) *(unsigned*)at = value;
  else if (bits == 16) *(unsigned short*)at = value;
  else *(unsigned char*)at = value;
}

__device__ double real_of(unsigned long long word, int code, int bits) {
  if (code == signed_code) return (long long)word;
  if (code == bfloat_code) return __uint_as_float(word << 16);
  if (code != float_code) return word;
  if (bits == 64) return __longlong_as_double(word);
  if (bits == 32) return __uint_as_float(word);
  float widened;
  asm("cvt.f32.f16 %0, %1;" : "=f"(widened) : "h"((unsigned short)word));
  return widened;
}

// Returns whether the number fits. The caller never asks for a real number as an integer.
__device__ bool convert_one(const ArrayConversion& job, unsigned long long& word) {
  const int spare = 64 - job.from.bits;
  if (job.from.code == signed_code) word = (long long)(word << spare) >> spare;
  if (job.to.code == float_code) {
    const double real = real_of(word, job.from.code, job.from.bits);
    word = job.to.bits == 64 ? __double_as_longlong(real) : __float_as_uint((float)real);
    return job.to.bits == 64 || isinf((float)real) == isinf(real);
  }
  const bool is_negative = job.from.code == signed_code && (long long)word < 0;
  if (job.limit >= 0) {
    if (is_negative) word += job.limit;
    return word < (unsigned long long)job.limit;
  }
  const int value_bits = job.to.code == bool_code ? 1 : job.to.bits - (job.to.code == signed_code);
  if (is_negative) return job.to.code == signed_code && ~word >> value_bits == 0;
  return value_bits == 64 || word >> value_bits == 0;
}

extern "C" __global__ void convert(const __grid_constant__ ArrayConversion job) {
  const long long number = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (number >= job.count) return;
  long long row = number, from = 0, to = 0;
  for (int axis = 3; axis > 0; --axis) {
    if (job.shape[axis] == 1) continue;
    const long long index = row % job.shape[axis];
    row /= job.shape[axis];
    from += index * job.from.strides[axis];
    to += index * job.to.strides[axis];
  }
  unsigned long long word = load(job.from.data + from + row * job.from.strides[0], job.from.bits);
  if (!convert_one(job, word)) *job.bad_row = row + 1;
  store(job.to.data + to + row * job.to.strides[0], job.to.bits, word);
}
)";

}  // namespace ringlet::detail::python
