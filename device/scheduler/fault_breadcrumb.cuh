// How the kernel for `Options::debug` lets the host name a handler that has faulted. GPU only.
//
// A fault ends every warp, and the node's memory can no longer be read. So a lock lets only one
// handler of the node run at a time, and that handler first writes its name to pinned memory. The
// host reads the name after the fault.
#pragma once

#include <ringlet/detail/node/lease.hpp>

namespace ringlet::detail {

/// Gives `handle()`, run while no other handler of the node runs. The whole thread group calls it.
template <class Members, class Handle>
RINGLET_DETAIL_INLINE auto with_breadcrumb(Members thread_group, const Node& node,
                                           RunningHandler running, Handle handle) {
  Word& shown = node.control->breadcrumb;
  thread_group.run_on_leader([&] {
    while (!fill_cell(node.counters->breadcrumb_lock, 1)) back_off(1000);
    fence<Scope::node>();
    publish_word<Scope::system>(shown, running.word());
    fence<Scope::system>();
  });
  const auto handled = handle();
  // A store to a wrong address faults some time after it was issued.
  fence<Scope::system>();
  thread_group.run_on_leader([&] {
    publish_word<Scope::system>(shown, {});
    fence<Scope::system>();
    publish(node.counters->breadcrumb_lock, 0U);
  });
  return handled;
}

}  // namespace ringlet::detail
