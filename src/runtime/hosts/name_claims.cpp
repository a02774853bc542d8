#include "runtime/hosts/name_claims.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "support/printable.hpp"

namespace ringlet::detail {
namespace {

void check_owner(const std::string& name, u32 owner, u32 rank) {
  if (owner == rank) return;
  throw InvalidArgument{fmt::format(
      "rank {} cannot use the name '{}', which rank {} has; give each rank names of its own", rank,
      printable(name), owner)};
}

}  // namespace

void NameClaims::claim_port(u32 id, const std::string& name, u32 rank) {
  {
    const std::lock_guard lock{mutex_};
    check_owner(name, ports_.emplace(id, rank).first->second, rank);
  }
  hosts_.each<&Host::set_port_rank>(id, rank);
}

void NameClaims::claim_sender(const std::string& name, u32 rank) {
  const std::lock_guard lock{mutex_};
  check_owner(name, senders_.emplace(name, rank).first->second, rank);
}

u32 NameClaims::rank_of_sender(const std::string& name) const {
  const std::lock_guard lock{mutex_};
  const auto found = senders_.find(name);
  return found != senders_.end() ? found->second : 0;
}

}  // namespace ringlet::detail
