#pragma once

#include <map>
#include <mutex>
#include <ringlet/detail/node/lease.hpp>
#include <ringlet/detail/reflection/actor_type.hpp>
#include <string>
#include <vector>

namespace ringlet::detail {

/// Turns a backend's type numbers into handler names for error reports. Any thread may call it.
class HandlerNames {
 public:
  void add(u32 number, const ActorType& type);

  /// Returns a name such as "Counter[5] handling Add", or "" for the engine's own actors.
  std::string of(const RunningHandler& running) const;

 private:
  struct Type {
    std::string name;
    std::vector<std::string> messages;
  };

  mutable std::mutex mutex_;
  std::map<u32, Type> types_;
};

}  // namespace ringlet::detail
