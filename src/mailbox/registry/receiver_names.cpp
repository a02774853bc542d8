#include "mailbox/registry/receiver_names.hpp"

#include <ringlet/detail/wire/group_table.hpp>

namespace ringlet::detail {
namespace {

u64 name_key(Header address) {
  return address.group() == host_group ? address.receiver().bits : first_id_of(address);
}

}  // namespace

void ReceiverNames::add(Header address, ReceiverName name) {
  const std::lock_guard lock{mutex_};
  names_[name_key(address)] = std::make_shared<ReceiverName>(std::move(name));
}

void ReceiverNames::retire(Header port) {
  constexpr std::size_t most_retired = 1000;
  const std::lock_guard lock{mutex_};
  retired_.emplace_back(name_key(port), names_[name_key(port)]);
  if (retired_.size() <= most_retired) return;
  // A new port may have taken the same name since.
  const auto found = names_.find(retired_.front().first);
  if (found != names_.end() && found->second == retired_.front().second) names_.erase(found);
  retired_.pop_front();
}

std::shared_ptr<const ReceiverName> ReceiverNames::of(Header address) const {
  {
    const std::lock_guard lock{mutex_};
    const auto found = names_.find(name_key(address));
    if (found != names_.end()) return found->second;
  }
  const bool port = address.group() == host_group;
  return std::make_shared<ReceiverName>(
      ReceiverName{port && address.index() == answers_port ? "an asker"
                   : port && address.index() == log_port   ? "the log"
                   : port                                  ? "an inbox or a service"
                                                           : "a null or unknown address"});
}

}  // namespace ringlet::detail
