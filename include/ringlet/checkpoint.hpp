#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <ringlet/detail/reflection/actor_type.hpp>
#include <ringlet/time.hpp>
#include <type_traits>
#include <typeinfo>

namespace ringlet {

struct CheckpointInfo {
  /// From 1, and going on from that of a restored checkpoint.
  std::uint64_t number;
  std::uint64_t bytes;
  /// How long the actors stood still.
  Duration pause;
};

/// Where a checkpoint cut a named inbox's messages.
struct CheckpointMarker {
  std::uint64_t checkpoint;
  /// How many came before the cut. A restore from that checkpoint sends the later ones again.
  std::uint64_t offset;
};

namespace detail {

struct Conversion {
  const ActorType* type;
  TypeLayout stored;
  std::function<void(const std::byte* from, std::byte* to)> convert;
};

/// Records that this program has that upgrade; see declared_upgrades.hpp. Returns true.
bool declare_upgrade(const std::type_info& actor, const TypeLayout& old) noexcept;

/// Initialised as the program starts, whether or not it ever calls `upgrade`.
template <class Old, class Actor>
inline const bool upgrade_is_declared = declare_upgrade(typeid(Actor), stored_layout<Old>());

}  // namespace detail

/// Lets `System::restore` read the states of an actor whose layout has changed; see `upgrade`.
class Upgrade {
 private:
  friend struct detail::Access;
  explicit Upgrade(detail::Conversion conversion) : id_(std::move(conversion)) {}

  detail::Conversion id_;
};

/// `convert(const Old&)` returns an actor. It is used where a checkpoint has an actor of that name
/// that is laid out as Old is.
template <class Old, class Convert>
Upgrade upgrade(Convert convert) {
  using New = std::remove_cvref_t<std::invoke_result_t<Convert&, const Old&>>;
  static_assert(std::is_trivially_copyable_v<Old>);
  static_cast<void>(&detail::upgrade_is_declared<Old, New>);
  struct alignas(Old) Storage {
    std::byte bytes[sizeof(Old)];
  };
  return detail::Access::make<Upgrade>(detail::Conversion{
      &detail::actor_type<New>(), detail::stored_layout<Old>(),
      [convert = std::move(convert)](const std::byte* from, std::byte* to) mutable {
        const auto old = std::make_unique<Storage>();
        std::memcpy(old->bytes, from, sizeof(Old));
        const std::unique_ptr<const New> made{
            new New(convert(*reinterpret_cast<const Old*>(old->bytes)))};
        std::memcpy(to, made.get(), sizeof(New));
      }});
}

}  // namespace ringlet
