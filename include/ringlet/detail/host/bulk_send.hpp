// The receivers and the messages of a bulk send, and the typed loop that writes them into a lane.
#pragma once

#include <concepts>
#include <iterator>
#include <ringlet/detail/host/untyped_calls.hpp>
#include <ringlet/pool.hpp>
#include <string>
#include <type_traits>
#include <utility>

namespace ringlet::gpu {
template <class T>
class DeviceArray;
}  // namespace ringlet::gpu

namespace ringlet::detail {

template <class Range>
using ElementOf = std::remove_cvref_t<decltype(*std::data(std::declval<const Range&>()))>;

/// A range whose elements are adjacent in memory, such as a span, a vector or an array.
template <class Range>
concept Contiguous = requires(const Range& range) {
  std::data(range);
  std::size(range);
};

/// Whether the range is a `gpu::DeviceArray`, whose elements the host cannot read.
template <class Range>
inline constexpr bool is_in_device_memory = false;
template <class T>
inline constexpr bool is_in_device_memory<gpu::DeviceArray<T>> = true;

template <class... Ranges>
constexpr void check_on_host() {
  static_assert(!(is_in_device_memory<Ranges> || ...),
                "to send from a DeviceArray, use gpu::tell_many or gpu::ask_many");
}

template <class T>
concept WholeNumber = std::integral<T> && !std::same_as<T, bool>;

/// The actors of a Group with the given indices, or those of a Keyed with the given keys.
template <class Many, class Key>
struct Selection {
  Many actors;
  const Key* keys;
  std::size_t count;

  std::size_t size() const { return count; }
  auto operator[](std::size_t i) const {
    if constexpr (WholeNumber<Key>) {
      return actors[static_cast<std::uint64_t>(keys[i])];
    } else {
      return actors[keys[i]];
    }
  }
};

template <class A, Contiguous Indices>
Selection<Group<A>, ElementOf<Indices>> select(Group<A> group, const Indices& indices) {
  static_assert(WholeNumber<ElementOf<Indices>>, "a group's indices are whole numbers");
  check_on_host<Indices>();
  return {group, std::data(indices), std::size(indices)};
}

template <class A, Contiguous Keys>
Selection<Keyed<A>, ElementOf<Keys>> select(Keyed<A> keyed, const Keys& keys) {
  static_assert(WholeNumber<ElementOf<Keys>> || traits_of<A>().key == KeyKind::text,
                "this actor's keys are whole numbers, and their column comes before the messages");
  check_on_host<Keys>();
  return {keyed, std::data(keys), std::size(keys)};
}

template <class Many, class Keys>
using SelectionOf = decltype(select(std::declval<Many>(), std::declval<const Keys&>()));

/// Returns the receiver of a bulk send's message `i`. `to` is a range of addresses, a Group, a
/// Selection or one address.
template <class To>
auto receiver_at(const To& to, std::size_t i) {
  if constexpr (Contiguous<To>) {
    return std::data(to)[i];
  } else if constexpr (requires { to.size(); }) {
    return to[i];
  } else {
    return to;
  }
}

/// The type of the addresses that `receiver_at` gives.
template <class To>
using AddressIn = decltype(receiver_at(std::declval<const To&>(), 0));

// These four throw InvalidArgument.
[[noreturn]] void throw_null();
[[noreturn]] void throw_out_of_range(std::size_t place, const std::string& index, std::size_t size);
[[noreturn]] void throw_long_key(std::size_t place);
/// It throws unless the counts agree.
void check_receivers(std::size_t receivers, std::size_t messages);

/// What the receivers of a bulk send have in common; see BulkSend.
struct BulkKind {
  bool is_uniform = true;
  bool has_one_group = true;
};

/// Throws InvalidArgument if a receiver is null or the counts differ.
template <class To>
BulkKind check_bulk(const To& to, std::size_t messages) {
  if constexpr (requires { std::size(to); }) check_receivers(std::size(to), messages);
  const std::size_t distinct = Contiguous<To> || messages == 0 ? messages : 1;
  if (distinct == 0) return {};
  const auto id_at = [&](std::size_t i) { return Access::id(receiver_at(to, i)); };
  const Header first = id_at(0);
  // At -O2, a compiler vectorises only a loop whose count is a multiple of the vector's width.
  const std::size_t even = distinct / 8 * 8;
  Header differences{};
  for (std::size_t i = 0; i < even; ++i) differences.bits |= id_at(i).bits ^ first.bits;
  for (std::size_t i = even; i < distinct; ++i) differences.bits |= id_at(i).bits ^ first.bits;
  const bool has_one_group = differences.group() == 0;
  bool are_actors = true;
  for (std::size_t i = 0; i < (has_one_group ? 1 : distinct); ++i) are_actors &= is_actor(id_at(i));
  for (std::size_t i = 0; !are_actors && i < distinct; ++i) not_null(id_at(i));
  return {are_actors && !differences.deferred(), has_one_group};
}

template <class A, class Index>
BulkKind check_bulk(const Selection<Group<A>, Index>& to, std::size_t messages) {
  check_receivers(to.count, messages);
  if (!to.actors) throw_null();
  // A negative index becomes a large one.
  const auto is_outside = [size = u64{to.actors.size()}](Index index) {
    return static_cast<u64>(index) >= size;
  };
  u32 outside = 0;
  for (std::size_t i = 0; i < to.count; ++i) outside |= is_outside(to.keys[i]) ? 1U : 0U;
  if (outside == 0) return {};
  for (std::size_t i = 0; i < to.count; ++i) {
    if (is_outside(to.keys[i])) throw_out_of_range(i, std::to_string(to.keys[i]), to.actors.size());
  }
  return {};
}

template <class A, class Key>
BulkKind check_bulk(const Selection<Keyed<A>, Key>& to, std::size_t messages) {
  check_receivers(to.count, messages);
  if (!to.actors) throw_null();
  if constexpr (!WholeNumber<Key>) {
    for (std::size_t i = 0; i < to.count; ++i) {
      if (!to[i]) throw_long_key(i);
    }
  }
  return {};
}

/// The typed side of a BulkSend, whose messages take that form.
template <Form MessageForm, class To, class M>
class TypedBulkSend {
 public:
  /// Message `i` is `messages[i * step]`. Throws what `check_bulk` does.
  TypedBulkSend(const To& to, const M* messages, std::size_t step, std::size_t count)
      : to_(to), messages_(messages), step_(step), count_(count), kind_(check_bulk(to, count)) {}

  /// The result refers to this object.
  BulkSend untyped() const {
    static_assert(is_message<M>);
    return {count_, wire_size<Wire>(), kind_.is_uniform, kind_.has_one_group,
            this,   &header_at,        &message_at,      &write};
  }

 private:
  using Wire = std::remove_cvref_t<decltype(join(key_of(std::declval<const AddressIn<To>&>()),
                                                 std::declval<const M&>()))>;

  static const TypedBulkSend& in(const void* source) {
    return *static_cast<const TypedBulkSend*>(source);
  }

  static Header header_at(const void* source, std::size_t i) {
    return header_for<M>(receiver_at(in(source).to_, i));
  }

  static const std::byte* message_at(const void* source, std::size_t i) {
    return wire_start(in(source).messages_ + i * in(source).step_);
  }

  static void write(const void* source, LaneRun run) {
    // The lane's stores are atomic, so the compiler would load anything else again after each.
    const auto to = receivers_of(in(source).to_);
    const std::size_t step = in(source).step_;
    const M* message = in(source).messages_ + run.first * step;
    for (std::size_t i = run.first; i != run.first + run.count; ++i, message += step) {
      const auto receiver = receiver_at(to, i);
      const Header header = header_for<M>(receiver).with_form(MessageForm);
      const Wire& wire = join(key_of(receiver), *message);
      const auto sent = envelope(header, run.tokens.first + i * run.tokens.step, wire);
      prefetch_after(&run.ring.slot(run.position));
      if constexpr (words_for(sizeof(Wire)) <= 8) {
        write_words(sent, run, std::make_integer_sequence<u32, words>{});
      } else {
        write_envelope({sent.header, sent.token, sent.bytes, sent.size}, run.ring, run.position);
      }
      run.position += words;
    }
  }

  static constexpr u32 words =
      words_for((MessageForm == Form::tell ? 0 : token_bytes) + wire_size<Wire>());

  template <class Sent, u32... Number>
  RINGLET_DETAIL_INLINE static void write_words(const Sent& sent, const LaneRun& run,
                                                std::integer_sequence<u32, Number...> /*all*/) {
    (run.ring.write(run.position + Number, sent.word(Number)), ...);
  }

  static auto receivers_of(const To& to) {
    if constexpr (Contiguous<To>) {
      return std::span{std::data(to), std::size(to)};
    } else {
      return to;
    }
  }

  const To& to_;
  const M* messages_;
  std::size_t step_;
  std::size_t count_;
  BulkKind kind_;
};

}  // namespace ringlet::detail
