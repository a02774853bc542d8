// How a header that is compiled with RINGLET_DETAIL_EXPORTING lists its actors: in its debug
// information, and to the program that loads it as a library.
#pragma once

#include <new>
#include <ringlet/detail/reflection/actor_type.hpp>
#include <vector>

namespace ringlet::detail {

/// Value-initialises an object. Null if its type does not allow that.
using Constructor = void (*)(std::byte* at);

template <class T>
constexpr Constructor constructor_of() {
  if constexpr (std::is_default_constructible_v<T>) {
    return [](std::byte* at) { new (at) T(); };
  } else {
    return nullptr;
  }
}

struct ExportedActor {
  const ActorType* type;
  Constructor construct;
  std::vector<Constructor> construct_message;
};

inline std::vector<ExportedActor>& exported_actors() {
  static std::vector<ExportedActor> actors;
  return actors;
}

/// As MessageMarker, for a state.
template <class A>
struct ActorMarker {
  [[gnu::used]] static void marker(A* /*actor*/) {}
};

/// Each RINGLET_ACTOR makes one.
template <class A, class... Messages>
struct Export : ActorMarker<A> {
  Export() {
    exported_actors().push_back(
        {&actor_type<A>(), constructor_of<A>(), {constructor_of<Messages>()...}});
  }
};

}  // namespace ringlet::detail
