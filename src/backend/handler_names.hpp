#pragma once

#include <map>
#include <mutex>
#include <ringlet/detail/reflection/actor_type.hpp>
#include <string>
#include <vector>

namespace ringlet::detail {

/// Names handlers by a backend's own type numbers. Any thread may call it.
class HandlerNames {
 public:
  void add(u32 number, const ActorType& type);

  /// Such as "Counter[5] handling Add". Empty for the engine's own actors.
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
