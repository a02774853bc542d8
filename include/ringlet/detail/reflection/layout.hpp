// How the build learns a header's actors from NVRTC, and compares their layouts with the host's.
#pragma once

#include <ringlet/detail/node/handler_send.hpp>
#include <ringlet/detail/node/thread_group.hpp>
#include <ringlet/detail/types/handlers.hpp>
#include <utility>

namespace ringlet::detail {

constexpr u64 mix_into(u64 hash, u64 value) { return (hash ^ value) * 0x100000001B3; }

constexpr u64 hash_of_path(const char* path) {
  u64 hash = 0xCBF29CE484222325;
  for (; *path != 0; ++path) hash = mix_into(hash, static_cast<unsigned char>(*path));
  return hash;
}

inline constexpr std::size_t max_probed_fields = 32;
inline constexpr std::size_t max_probed_bytes = 4096;

template <class T>
constexpr void probe(u64& hash);

/// Converts to any one field of an aggregate, and mixes that field's layout into the hash.
struct FieldProbe {
  u64* hash;

  template <class T>
  constexpr operator T() const {
    probe<T>(*hash);
    if constexpr (requires { T{}; }) {
      return T{};
    } else {
      // This is never run. It is no constant expression, which makes the hash count as unknown.
      return *reinterpret_cast<const T*>(hash);
    }
  }
};

#ifndef __CUDACC_RTC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wconversion"
#endif
template <class T, std::size_t... I>
constexpr void probe_fields(u64& hash, std::index_sequence<I...> /*fields*/) {
  if constexpr (sizeof...(I) < max_probed_fields && requires {
                  T{FieldProbe{}, (void(I), FieldProbe{})...};
                }) {
    probe_fields<T>(hash, std::make_index_sequence<sizeof...(I) + 1>{});
  } else if constexpr (sizeof...(I) != 0) {
    static_cast<void>(T{(void(I), FieldProbe{&hash})...});
  }
}
#ifndef __CUDACC_RTC__
#pragma GCC diagnostic pop
#endif

/// It goes no deeper than the elements themselves, since those may hold the same container.
template <class... Elements>
constexpr void probe_elements(u64& hash, TypeList<Elements...> /*types*/) {
  ((hash = mix_into(mix_into(hash, sizeof(Elements)), alignof(Elements))), ...);
}

template <class T>
constexpr void probe(u64& hash) {
  hash = mix_into(mix_into(hash, sizeof(T)), alignof(T) * 2 + std::is_floating_point_v<T>);
  if constexpr (Container<T>) probe_elements(hash, typename ElementTypes<T>::Type{});
  if constexpr (std::is_aggregate_v<T> && !std::is_union_v<T> && sizeof(T) <= max_probed_bytes) {
    probe_fields<T>(hash, std::index_sequence<>{});
  }
}

template <class T>
constexpr u64 probed() {
  u64 hash = 1;
  probe<T>(hash);
  return hash;
}

/// The layout of a T that is copied byte for byte, as every state is.
template <class T>
struct BytesLayout {
  static constexpr u64 size = sizeof(T);
  static constexpr u64 alignment = alignof(T);

  /// A hash of the first fields' sizes and alignments, in order. It is zero if it cannot be
  /// computed at compile time.
  static constexpr u64 fields() {
    if constexpr (requires { typename std::integral_constant<u64, probed<T>()>; }) {
      return probed<T>();
    } else {
      return 0;
    }
  }
};

/// The layout of a message or an answer as it travels.
template <class T>
struct Layout : BytesLayout<T> {};
template <>
struct Layout<void> : Layout<char> {};

/// A packed message has no layout to compare, since only its MessagePack crosses between host and
/// GPU.
template <class T>
requires is_packed<T>
struct Layout<T> : Layout<char> {
};

/// An Answer is assembled where it is handled, so only its value and its tag have layouts to
/// compare.
template <class R, class Tag>
struct Layout<Answer<R, Tag>> : Layout<R> {
  static constexpr u64 fields() {
    constexpr u64 of_value = Layout<R>::fields();
    constexpr u64 of_tag = Layout<Tag>::fields();
    return of_value == 0 || of_tag == 0 ? 0 : mix_into(of_value, of_tag);
  }
};

/// What a node must know of an actor type or of one of its messages, besides the layouts. It is
/// packed into one number, so that it can be a template argument.
struct DispatchFlags {
  u64 bits = 0;

  template <class A>
  static constexpr DispatchFlags of_actor() {
    constexpr Traits traits = traits_of<A>();
    constexpr bool starts = detail::has_start_hook<A>;
    return {u64{sizeof(typename ScratchOf<A>::Type)} << 32 | static_cast<u64>(traits.team) << 16 |
            static_cast<u64>(traits.key) << 8 | u64{traits.timeline} << 5 |
            u64{traits.constants} << 4 | u64{starts} << 3 | u64{traits.phases} << 2 |
            u64{traits.timers} << 1 | u64{traits.lifecycle}};
  }

  /// The size comes from Layout, because a packed message's struct may differ in size between the
  /// host and the GPU.
  template <class A, class M>
  static constexpr DispatchFlags of_message() {
    using Handler = HandlerOf<A, M>;
    return {(Layout<M>::size + wire_size<KeyOf<A>>()) << 32 | u64{Handler::takes_promise} << 2 |
            u64{is_packed<M>} << 1 | u64{is_packed<typename Handler::Reply>}};
  }

  /// The size of an actor's Scratch, or of a message with its key.
  constexpr u32 bytes() const { return static_cast<u32>(bits >> 32); }
  constexpr bool has_start_hook() const { return (bits & 8) != 0; }
  constexpr bool packs() const { return (bits & 3) != 0; }
  constexpr bool is_packed_message() const { return (bits & 2) != 0; }
  constexpr bool is_packed_reply() const { return (bits & 1) != 0; }
  /// Whether an answer goes through the host, as `deferred_bit` says.
  constexpr bool defers() const { return (bits & 5) != 0; }
  constexpr Traits traits() const {
    return {(bits & 1) != 0,
            (bits & 2) != 0,
            (bits & 4) != 0,
            static_cast<KeyKind>(bits >> 8 & 0xFF),
            static_cast<TeamSize>(bits >> 16 & 0xFF),
            (bits & 16) != 0,
            (bits & 32) != 0};
  }
};

/// The layout of the type at `Position` in an actor's listing, where position zero is the state.
template <class T, std::size_t Position>
using ListedLayout = std::conditional_t<Position == 0, BytesLayout<T>, Layout<T>>;

#ifdef __CUDACC_RTC__
/// Describes one type to the generator, which reads this function's mangled name. The demangler
/// refuses long names, so there is an instance for each type and not one for each actor.
template <u64 File, u64 Line, class A, u64 Position, class T, u64 Size, u64 Alignment, u64 Fields,
          u64 FlagBits>
__noinline__ void listed() {
  asm volatile("pmevent 0;");
}

template <u64 File, u64 Line, class A, u64 Position, class T, u64 FlagBits>
void list_type() {
  using Own = ListedLayout<T, Position>;
  listed<File, Line, A, Position, T, Own::size, Own::alignment, Own::fields(), FlagBits>();
}

template <u64 File, u64 Line, class A, class... Messages, std::size_t... I>
void list_messages(std::index_sequence<I...> /*positions*/) {
  (list_type<File, Line, A, 1 + I, Messages, DispatchFlags::of_message<A, Messages>().bits>(), ...);
  (list_type<File, Line, A, 1 + sizeof...(I) + I, typename HandlerOf<A, Messages>::Reply, 0>(),
   ...);
}

/// Lists the state, then each message, then each reply, and last any constants.
template <u64 File, u64 Line, class A, class... Messages>
void list_actor() {
  list_type<File, Line, A, 0, A, DispatchFlags::of_actor<A>().bits>();
  list_messages<File, Line, A, Messages...>(std::index_sequence_for<Messages...>{});
  if constexpr (traits_of<A>().constants)
    list_type<File, Line, A, 1 + 2 * sizeof...(Messages), ConstantsOf<A>, 0>();
}
#endif

template <std::size_t N, class T, class... Rest>
constexpr auto nth_tag() {
  if constexpr (N == 0) {
    return Tag<T>{};
  } else {
    return nth_tag<N - 1, Rest...>();
  }
}

template <std::size_t N, class A, class... Messages>
constexpr auto listed_tag(Declared<A, Messages...> /*declared*/) {
  return nth_tag<N, A, Messages..., typename HandlerOf<A, Messages>::Reply..., ConstantsOf<A>>();
}

/// Whether the host lays out the `N`th type of A's listing as the GPU does.
template <class A, std::size_t N>
constexpr bool host_agrees(u64 size, u64 alignment, u64 fields) {
  using Host = ListedLayout<typename decltype(listed_tag<N>(DeclarationOf<A>{}))::Type, N>;
  return Host::size == size && Host::alignment == alignment &&
         (Host::fields() == fields || Host::fields() == 0 || fields == 0);
}

}  // namespace ringlet::detail
