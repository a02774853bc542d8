#pragma once

#include <ringlet/detail/wire/access.hpp>

namespace ringlet {

/// The right to answer an ask later, with `answer` on a Context, a System or a Sender. It may be
/// stored and sent on. The first answer counts, and any other is a dead letter.
template <class R>
class Promise {
 public:
  Promise() = default;

  /// False if the message was told and not asked. Answering then does nothing.
  constexpr explicit operator bool() const { return id_ != 0; }

 private:
  friend struct detail::Access;
  constexpr explicit Promise(detail::u64 id) : id_(id) {}

  detail::u64 id_ = 0;
};

}  // namespace ringlet
