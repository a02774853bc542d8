// The HTTP server behind `ringlet run --listen`.
#pragma once

#include <future>
#include <memory>
#include <ringlet/system.hpp>

#include "cli/listen_address.hpp"

namespace httplib {
class Server;
}  // namespace httplib

namespace ringlet::cli {

/// Serves a system's `/metrics` and `/health`.
class MetricsServer {
 public:
  /// Takes the port, so that a wrong one is refused before any slow work. Clients wait until
  /// `start`. Throws InvalidArgument with the cause.
  explicit MetricsServer(const ListenAddress& wanted);
  /// Stops, and waits for the requests that are under way.
  ~MetricsServer();
  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;

  /// The address that it has taken, with the host as a number and the real port.
  const ListenAddress& address() const { return address_; }

  /// Answers requests on threads of its own. The system must last until `stop` has returned true.
  void start(const System& system);
  /// Takes no more requests. Returns false if a client is still being served after the timeout.
  bool stop(Duration timeout);

 private:
  ListenAddress address_;
  std::unique_ptr<httplib::Server> server_;
  std::future<void> serving_;
};

}  // namespace ringlet::cli
