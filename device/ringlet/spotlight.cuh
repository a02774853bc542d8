// How the kernel for `Options::debug` lets the host name a handler that has faulted. GPU only.
//
// A fault ends every warp, and the node's memory can no longer be read. So handlers take turns, and
// each first writes its name to the host.
#pragma once

#include <ringlet/node.cuh>

namespace ringlet::detail {

/// Gives `handle()`, run while no other handler of the node runs. The whole crew calls it.
template <class Members, class Handle>
RINGLET_DETAIL_INLINE u32 in_spotlight(Members crew, const Node& node, Suspect suspect,
                                       Handle handle) {
  Word& shown = node.control->spotlights[node.self() % max_local_nodes];
  crew.decide([&] {
    while (!fill_cell(node.counters->spotlight_taken, 1)) let_others_run(1000);
    fence<Scope::node>();
    publish_word<Scope::system>(shown, suspect.word());
    fence<Scope::system>();
  });
  const u32 status = handle();
  // A store to a wrong address faults some time after it was issued.
  fence<Scope::system>();
  crew.decide([&] {
    publish_word<Scope::system>(shown, {});
    fence<Scope::system>();
    publish(node.counters->spotlight_taken, 0U);
  });
  return status;
}

}  // namespace ringlet::detail
