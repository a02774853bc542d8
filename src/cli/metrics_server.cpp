#include "cli/metrics_server.hpp"

#include <fmt/format.h>
#include <httplib.h>
#include <netdb.h>

#include <ringlet/error.hpp>

#include "cli/json.hpp"
#include "support/deadline.hpp"

namespace ringlet::cli {
namespace {

constexpr int http_ok = 200;
constexpr int http_unavailable = 503;

[[noreturn]] void refuse_address(const ListenAddress& address, std::string_view cause) {
  throw InvalidArgument{fmt::format("cannot listen on {}: {}", address.text(), cause)};
}

/// Returns one address of the host, and one of IPv4 if it has any. Given the name, httplib would go
/// on to the next address when the port is taken on the first, and would give no cause.
std::string numeric_host(const ListenAddress& address) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(address.host.c_str(), nullptr, &hints, &first))
    refuse_address(address, gai_strerror(error));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> all{first, freeaddrinfo};
  const addrinfo* chosen = first;
  while (chosen != nullptr && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
  if (chosen == nullptr) chosen = first;
  std::array<char, NI_MAXHOST> text{};
  if (const int error = getnameinfo(chosen->ai_addr, chosen->ai_addrlen, text.data(), text.size(),
                                    nullptr, 0, NI_NUMERICHOST))
    refuse_address(address, gai_strerror(error));
  return text.data();
}

std::string_view condition_name(Condition condition) {
  switch (condition) {
    case Condition::running:
      return "running";
    case Condition::paused:
      return "paused";
    case Condition::stuck:
      return "stuck";
    case Condition::closed:
      return "closed";
    case Condition::degraded:
      return "degraded";
    case Condition::faulted:
      break;
  }
  return "faulted";
}

void answer_health(const System& system, httplib::Response& response) {
  const Health health = system.health();
  response.status = health.condition == Condition::running ? http_ok : http_unavailable;
  response.set_content(
      fmt::format("{{\"condition\":\"{}\",\"problem\":{},\"lost\":{}}}\n",
                  condition_name(health.condition), dump_json(health.problem), health.lost),
      "application/json");
}

void answer_metrics(const System& system, httplib::Response& response) try {
  response.set_content(to_prometheus(system.metrics()), "text/plain; version=0.0.4; charset=utf-8");
} catch (const Error& error) {
  response.status = http_unavailable;
  response.set_content(fmt::format("{}\n", error.what()), "text/plain; charset=utf-8");
}

}  // namespace

MetricsServer::MetricsServer(const ListenAddress& wanted)
    : address_{numeric_host(wanted), wanted.port}, server_(std::make_unique<httplib::Server>()) {
  // httplib's default is SO_REUSEPORT, with which two runs would share a port without a word.
  server_->set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  // A connection holds a thread, so each gets one request, and little time to send it.
  server_->new_task_queue = [] { return new httplib::ThreadPool{4}; };
  server_->set_keep_alive_max_count(1);
  server_->set_keep_alive_timeout(1);
  server_->set_read_timeout(1);
  server_->set_payload_max_length(0);

  if (wanted.port == 0) address_.port = server_->bind_to_any_port(address_.host);
  if (wanted.port == 0 ? address_.port < 0 : !server_->bind_to_port(address_.host, wanted.port))
    refuse_address(wanted, std::generic_category().message(errno));
}

MetricsServer::~MetricsServer() { stop(forever); }

void MetricsServer::start(const System& system) {
  server_->Get("/metrics", [&](const httplib::Request& /*request*/, httplib::Response& response) {
    answer_metrics(system, response);
  });
  server_->Get("/health", [&](const httplib::Request& /*request*/, httplib::Response& response) {
    answer_health(system, response);
  });
  serving_ = std::async(std::launch::async, [this] { server_->listen_after_bind(); });
  // httplib ignores a stop that comes before it runs.
  while (!server_->is_running() &&
         serving_.wait_for(std::chrono::milliseconds{1}) == std::future_status::timeout) {
  }
}

bool MetricsServer::stop(Duration timeout) {
  if (!serving_.valid()) return true;
  server_->stop();
  const bool stopped =
      serving_.wait_until(detail::deadline_after(timeout)) == std::future_status::ready;
  if (stopped) serving_ = {};
  return stopped;
}

}  // namespace ringlet::cli
