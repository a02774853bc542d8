#pragma once

#include "declarations/type_reader.hpp"

namespace ringlet::detail {

/// Collects errors for code that would compile and then misbehave, as lines of a compiler's log.
class Refusals {
 public:
  /// Refuses a pointer or a view in bytes that are copied, and any long double.
  void check_fields(const ReadType& type, bool is_state);
  /// Refuses a local long double, except in the standard library.
  void check_local_variable(const Die& variable);
  /// Refuses a hook that is not public. RINGLET_ACTOR catches that itself, except in a final class.
  void check_hooks(const std::string& name, const Die& actor);
  /// Refuses a member that RINGLET_FIELDS has missed.
  void check_listing(const std::string& name, const Die& type);
  /// Refuses a mutable variable that an actor's handlers use. `place` is where the actor is
  /// declared.
  void add_variable(const std::string& variable, const std::string& actor,
                    const std::string& place);

  /// Throws CompileError with all the errors, if there are any.
  void throw_if_any() const;

 private:
  void add_long_double(const std::string& place, std::string_view name);
  void add(const std::string& place, const std::string& problem);

  std::vector<std::string> lines_;
};

}  // namespace ringlet::detail
