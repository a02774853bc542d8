#pragma once

#include <fmt/format.h>

#include <string>

#include "support/printable.hpp"

namespace ringlet::cli {

/// Prints the findings of `ringlet doctor`, and remembers whether any was a failure.
class Findings {
 public:
  static void good(std::string_view subject, const std::string& text) {
    print("ok", subject, text);
  }

  /// Reports something that is absent, and that Ringlet can work without.
  static void missing(std::string_view subject, const std::string& text, std::string_view remedy) {
    print("missing", subject, text);
    print("", "", std::string{remedy});
  }

  void broken(std::string_view subject, const std::string& text, std::string_view remedy) {
    print("FAILED", subject, text);
    print("", "", std::string{remedy});
    healthy_ = false;
  }

  bool healthy() const { return healthy_; }

 private:
  static void print(std::string_view verdict, std::string_view subject, const std::string& text) {
    fmt::print("{:<8} {:<13} {}\n", verdict, subject, detail::printable(text));
    std::fflush(stdout);
  }

  bool healthy_ = true;
};

}  // namespace ringlet::cli
