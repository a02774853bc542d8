#pragma once

#include <ringlet/address.hpp>

namespace ringlet {

/// Some groups that are watched together, for the moments when none of their actors has a message.
class Phase {
 public:
  Phase() = default;

  constexpr explicit operator bool() const { return id_.group() != detail::null_group; }
  friend constexpr bool operator==(Phase a, Phase b) { return a.id_ == b.id_; }

 private:
  friend struct detail::Access;
  constexpr explicit Phase(detail::Header id) : id_(id) {}

  detail::Header id_;
};

/// The answer to `Context::when_quiet`.
struct Quiet {
  Phase phase;
};

}  // namespace ringlet
