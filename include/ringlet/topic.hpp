#pragma once

#include <ringlet/address.hpp>

namespace ringlet {

/// Passes each M that is published to it on to all of its subscribers, in one order for them all.
template <class M>
class Topic {
 public:
  Topic() = default;

  /// Telling it is publishing.
  constexpr Recipient<M> recipient() const {
    if (!*this) return {};
    return detail::Access::make<Recipient<M>>(detail::Header{id_.bits | detail::packing_of<M>()});
  }

  constexpr explicit operator bool() const { return id_.group() != detail::null_group; }
  friend constexpr bool operator==(Topic a, Topic b) { return a.id_ == b.id_; }

 private:
  friend struct detail::Access;
  constexpr explicit Topic(detail::Header id) : id_(id) {}

  detail::Header id_;
};

}  // namespace ringlet
