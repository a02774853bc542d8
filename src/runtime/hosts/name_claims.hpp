// Which rank has each named port and each named Sender, if every rank has a host.
//
// A name is the whole system's, since a checkpoint may be restored on any number of ranks. It
// belongs to the first rank that uses it, until the system ends.
#pragma once

#include "runtime/hosts/host.hpp"

namespace ringlet::detail {

/// Any thread may call it. A claim throws InvalidArgument if another rank has the name.
class NameClaims {
 public:
  explicit NameClaims(const Hosts& hosts) : hosts_(hosts) {}

  /// Every host knows the port's rank once this returns.
  void claim_port(u32 id, const std::string& name, u32 rank);
  void claim_sender(const std::string& name, u32 rank);
  /// Gives 0 if no rank has claimed the name.
  u32 rank_of_sender(const std::string& name) const;

 private:
  const Hosts& hosts_;
  mutable std::mutex mutex_;
  std::map<u32, u32> ports_;
  std::map<std::string, u32> senders_;
};

}  // namespace ringlet::detail
