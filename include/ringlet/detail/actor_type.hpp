#pragma once

#include <ringlet/dispatch.cuh>
#include <ringlet/needs.cuh>
#include <typeinfo>

namespace ringlet::detail {

/// The CPU backend's way in; the ring kernel has its own copy of the same code.
using CpuHandler = u32 (*)(Worker&, const Delivery&);

/// What the runtime knows of an actor type.
struct ActorType {
  const std::type_info& identity;
  std::size_t size;
  std::size_t key_size;
  Traits traits;
  Needs needs;
  bool has_start_hook;
  CpuHandler handle;
};

template <class A>
u32 handle_on_cpu(Worker& worker, const Delivery& delivery) {
  if constexpr (traits_of<A>().team == TeamSize::none) {
    return handle_as<A>(Alone{}, worker, delivery);
  } else {
    alignas(16) std::byte memory[crew_bytes<A>()];
    return handle_as<A>(CrewOf<A>{memory}, worker, delivery);
  }
}

template <class A>
const ActorType& actor_type() {
  constexpr bool has_start_hook = requires { &A::on_start; };
  static const ActorType type{typeid(A),     sizeof(A),      wire_size<KeyOf<A>>(), traits_of<A>(),
                              needs_of<A>(), has_start_hook, &handle_on_cpu<A>};
  return type;
}

}  // namespace ringlet::detail
