#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <ringlet/detail/wire/slot.hpp>
#include <ringlet/packed.hpp>
#include <ringlet/traits.hpp>
#include <string>
#include <unordered_map>
#include <vector>

namespace ringlet::detail {

/// What errors and the log say of a group, a topic, a phase, an inbox or a service.
struct ReceiverName {
  std::string whole;   ///< A phrase such as "a pool of Task".
  std::string type{};  ///< The type of a group's actors.
  std::vector<std::string> messages{};
  u64 capacity = 0;
  KeyKind key = KeyKind::none;

  RINGLET_FIELDS(whole, type, messages, capacity, key);
};

/// Maps addresses to their names. A name outlasts its receiver, since dead letters come afterwards.
/// Any thread may call it.
class ReceiverNames {
 public:
  void add(Header address, ReceiverName name);
  /// Notes that a port has closed. Only the last thousand closed ports keep their names.
  void retire(Header port);

  /// Gives a general name for an unknown address, and never null.
  std::shared_ptr<const ReceiverName> of(Header address) const;

 private:
  mutable std::mutex mutex_;
  std::unordered_map<u64, std::shared_ptr<const ReceiverName>> names_;
  std::deque<std::pair<u64, std::shared_ptr<const ReceiverName>>> retired_;
};

}  // namespace ringlet::detail
