#include "cli/listen_address.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstdint>
#include <ringlet/error.hpp>

namespace ringlet::cli {

ListenAddress ListenAddress::parse(std::string_view text) {
  const auto refusal = [&](std::string_view problem) {
    return InvalidArgument{fmt::format("'{}' is not PORT or HOST:PORT: {}", text, problem)};
  };
  if (text.find('/') != text.npos) throw refusal("leave out the scheme and the path");
  ListenAddress address;
  std::string_view digits = text;
  if (const std::size_t colon = text.rfind(':'); colon != text.npos) {
    std::string_view host = text.substr(0, colon);
    digits.remove_prefix(colon + 1);
    if (host.starts_with('[') && host.ends_with(']')) {
      host = host.substr(1, host.size() - 2);
    } else if (host.find(':') != host.npos) {
      throw refusal("an IPv6 address goes in brackets, as in [::1]:9100");
    }
    // Other programs take `:9100` for every interface, so neither meaning would be safe to guess.
    if (host.empty())
      throw refusal("give the port alone for loopback, or the host 0.0.0.0 for every interface");
    address.host = host;
  }
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), port);
  if (error != std::errc{} || end != digits.end())
    throw refusal("a port is a number from 0 to 65535");
  address.port = port;
  return address;
}

std::string ListenAddress::text() const {
  return host.find(':') != std::string::npos ? fmt::format("[{}]:{}", host, port)
                                             : fmt::format("{}:{}", host, port);
}

}  // namespace ringlet::cli
