#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <ringlet/detail/host/untyped_calls.hpp>
#include <vector>

#include "mailbox/receive/port_parts.hpp"

namespace ringlet::detail {

class ServicePort;

/// The ports that `System::serve` makes, each with a thread and a backlog. Any thread may call it.
class Services {
 public:
  explicit Services(PortParts parts) : parts_(parts) {}

  Header open(const std::string& name, const PortSignature& signature, Service service);
  /// Ends the threads, waiting for any handler that is running.
  void join();

  /// Ends a message that a service could not unpack, and logs it if nobody waits for an answer.
  void refuse_malformed(u64 promise, const Deserializer& from) const;

  /// Counts the messages that wait for any service.
  std::size_t waiting() const;

  /// Gives a function that tests whether the unnamed services have taken all the messages that they
  /// have now. A checkpoint cannot store those.
  std::function<bool()> unnamed_catch_up() const;

 private:
  PortParts parts_;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<ServicePort>> ports_;
};

}  // namespace ringlet::detail
