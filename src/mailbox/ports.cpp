#include "mailbox/ports.hpp"

#include <mutex>

#include "support/unique_id.hpp"

namespace ringlet::detail {
namespace {

constinit IdDealer port_ids{0xFFFFFFFF};

}  // namespace

Header Ports::add(std::shared_ptr<Port> port) {
  const std::lock_guard lock{mutex_};
  const u32 id = port_ids.next(
      [&](u32 candidate) { return candidate <= journal_port || ports_.contains(candidate); });
  ports_.emplace(id, std::move(port));
  return Header::address(host_group, id);
}

void Ports::remove(Header address) {
  const std::lock_guard lock{mutex_};
  ports_.erase(address.index());
}

std::shared_ptr<Port> Ports::find(Header address) const {
  const std::shared_lock lock{mutex_};
  const auto found = ports_.find(address.index());
  return found == ports_.end() ? nullptr : found->second;
}

}  // namespace ringlet::detail
