#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <ringlet/detail/wire/slot.hpp>
#include <ringlet/traits.hpp>
#include <string>
#include <unordered_map>
#include <vector>

namespace ringlet::detail {

/// What errors and the log say of a group, a topic, a phase, an inbox or a service.
struct ReceiverName {
  std::string whole;   ///< Such as "a pool of Task".
  std::string type{};  ///< Of a group's actors.
  std::vector<std::string> messages{};
  u64 capacity = 0;
  KeyKind key = KeyKind::none;
};

/// Any thread may call it. A name outlasts its receiver, since dead letters come afterwards.
class ReceiverNames {
 public:
  void add(Header address, ReceiverName name);
  /// The port has closed. Only the last thousand such keep their names.
  void retire(Header port);

  /// Never null.
  std::shared_ptr<const ReceiverName> of(Header address) const;

 private:
  mutable std::mutex mutex_;
  std::unordered_map<u64, std::shared_ptr<const ReceiverName>> names_;
  std::deque<std::pair<u64, std::shared_ptr<const ReceiverName>>> retired_;
};

}  // namespace ringlet::detail
