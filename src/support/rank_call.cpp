#include "support/rank_call.hpp"

#include <xxhash.h>

#include <cstring>
#include <map>

namespace ringlet::detail {
namespace {

/// It is complete before `main`, and only read after that.
std::map<u64, CallServer>& call_servers() {
  static std::map<u64, CallServer> servers;
  return servers;
}

}  // namespace

u64 register_call(const std::type_info& function, CallServer server) {
  const u64 number = XXH3_64bits(function.name(), std::strlen(function.name()));
  call_servers().emplace(number, server);
  return number;
}

void serve_call(void* target, Frame& call, Frame& out) {
  const auto found = call_servers().find(call.get<u64>());
  if (found == call_servers().end())
    throw InvalidArgument{"another rank made a call that this rank does not know"};
  found->second(target, call, out);
}

}  // namespace ringlet::detail
