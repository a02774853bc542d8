// Demangling the names of types and symbols.
#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>

namespace ringlet::detail {

/// The C++ spelling of a mangled name, or the name itself if it is not one.
inline std::string demangle(const char* name) {
  int status = 0;
  const std::unique_ptr<char, decltype(&std::free)> text{
      abi::__cxa_demangle(name, nullptr, nullptr, &status), &std::free};
  return text ? text.get() : name;
}

/// Demangles a linker symbol. It leaves an extern "C" name alone, where `demangle` would read `f`
/// as the type float.
inline std::string demangle_symbol(const std::string& symbol) {
  return symbol.starts_with("_Z") ? demangle(symbol.c_str()) : symbol;
}

}  // namespace ringlet::detail
