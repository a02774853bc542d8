#pragma once

#include <map>
#include <ringlet/gpu/compiler.hpp>
#include <string>

namespace ringlet::detail {

/// What is behind a `gpu::Binary`: a cubin, and what is known of its kernels. It is shared, and
/// never changes once it is made.
struct BinaryState {
  std::string cubin;
  std::string architecture;
  std::string log{};
  /// For each kernel's symbol, a letter for each parameter; see `parameter_kinds`.
  std::map<std::string, std::string> kernels{};
  /// The symbols of the entry points that NVRTC resolved, by their spelling in the request.
  std::map<std::string, std::string> entry_points{};
  bool timestamps = false;
  bool recursive = false;  ///< See `has_recursion`.

  std::vector<std::string> symbols_for(std::string_view name) const;
  /// Lists the C++ names of all the kernels, for an error message.
  std::string describe_kernels() const;
};

using BinaryRef = std::shared_ptr<const BinaryState>;

inline gpu::Binary binary_of(BinaryRef state) {
  return GpuAccess::make<gpu::Binary>(std::move(state));
}

/// Returns where the brackets that end the text begin, or npos if it does not end with `close`.
std::size_t start_of_last_brackets(std::string_view text, char open, char close);

}  // namespace ringlet::detail
