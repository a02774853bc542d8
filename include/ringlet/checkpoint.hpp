/// @file
/// The results of checkpoints and restores, and upgrades for actors whose fields have changed.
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
#include <vector>

namespace ringlet {

/// What `System::checkpoint` and `System::restore` return.
struct CheckpointInfo {
  /// The checkpoint's number. A system counts from 1, or on from the checkpoint that it restored.
  std::uint64_t number;
  /// The size of the file.
  std::uint64_t bytes;
  /// How long the actors stood still for a checkpoint, or how long a restore took.
  Duration pause;
};

/// The position of a checkpoint among a named inbox's messages; see `Inbox::take_marker`.
struct CheckpointMarker {
  /// The checkpoint's number, as in `CheckpointInfo::number`.
  std::uint64_t checkpoint;
  /// How many messages had left the inbox when the checkpoint was taken. A restore from that
  /// checkpoint delivers the later ones again.
  std::uint64_t offset;
};

namespace detail {

/// An Upgrade without its types: `convert` makes a state of `type` from one laid out as `stored`.
struct Conversion {
  const ActorType* type;
  TypeLayout stored;
  std::function<void(const std::byte* from, std::byte* to)> convert;
  bool is_trivially_copyable;  ///< Whether the stored type is.
  bool is_of_constants;        ///< If so, it makes the type's constants instead.
};

/// Calls `convert` on the Old at `from`, and leaves the result at `to`. Neither is destroyed, since
/// the runtime frees their containers.
template <class Old, class New, class Convert>
auto untyped_conversion(Convert convert) {
  return [convert = std::move(convert)](const std::byte* from, std::byte* to) mutable {
    const auto old = std::make_unique<BytesOf<Old>>();
    const auto made = std::make_unique<BytesOf<New>>();
    std::memcpy(old->bytes, from, sizeof(Old));
    new (made->bytes) New(convert(*reinterpret_cast<const Old*>(old->bytes)));
    std::memcpy(to, made->bytes, sizeof(New));
  };
}

/// Records that this program contains an upgrade of `actor` from `old`; see declared_upgrades.hpp.
/// Returns true, so that it can initialise a variable.
bool declare_upgrade(const std::type_info& actor, const TypeLayout& old) noexcept;

/// Declares an upgrade as the program starts, whether or not the call of `upgrade` is ever reached.
template <class Old, class Actor>
inline const bool upgrade_is_declared = declare_upgrade(typeid(Actor), stored_layout<Old>());

}  // namespace detail

/// A conversion of an actor's stored states, which `upgrade` makes and `System::restore` takes.
class Upgrade {
 private:
  friend struct detail::Access;
  explicit Upgrade(detail::Conversion conversion) : id_(std::move(conversion)) {}

  detail::Conversion id_;
};

/// Makes an upgrade, which lets `System::restore` read an actor whose fields have changed.
///
/// The upgrade applies where the checkpoint has an actor with the name of the type that `convert`
/// returns, and with the fields of `Old`. Checkpoints record which upgrades their states no longer
/// need, by the name and the fields of `Old`. So keep that name for as long as you keep the
/// upgrade, and use a new name for each new upgrade. See [Checkpoints](docs/checkpoints.md).
///
/// @code
/// struct OldCounter { std::int32_t total; };
/// auto widen = [](const OldCounter& old) { return Counter{old.total}; };
/// system.restore(path, {ringlet::upgrade<OldCounter>(widen)});
/// @endcode
///
/// @tparam Old A struct with the fields that the actor had in the checkpoint.
/// @param convert A callable that takes a `const Old&` and returns the new actor.
/// @threads Any thread may call it. `convert` runs on the thread that calls `System::restore`.
template <class Old, class Convert>
Upgrade upgrade(Convert convert) {
  using New = std::remove_cvref_t<std::invoke_result_t<Convert&, const Old&>>;
  static_cast<void>(&detail::upgrade_is_declared<Old, New>);
  return detail::Access::make<Upgrade>(
      detail::Conversion{&detail::actor_type<New>(), detail::stored_layout<Old>(),
                         detail::untyped_conversion<Old, New>(std::move(convert)),
                         std::is_trivially_copyable_v<Old>, false});
}

/// Makes an upgrade for an actor's [constants](docs/state.md#constants).
///
/// It applies where the stored constants differ from the actor's, and have the fields of `Old`.
///
/// @tparam A The actor.
/// @tparam Old A trivially copyable struct with the fields that the constants had in the
/// checkpoint.
/// @param convert A callable that takes a `const Old&` and returns an `A::Constants`.
/// @threads Any thread may call it. `convert` runs on the thread that calls `System::restore`.
template <class A, class Old, class Convert>
Upgrade upgrade_constants(Convert convert) {
  static_assert(detail::has_constants<A> && std::is_trivially_copyable_v<Old>);
  return detail::Access::make<Upgrade>(detail::Conversion{
      &detail::actor_type<A>(), detail::stored_layout<Old>(),
      detail::untyped_conversion<Old, detail::ConstantsOf<A>>(std::move(convert)), true, true});
}

namespace detail {

/// Adds the upgrade from `A::UpgradedFrom`, if A has such a type.
template <class A>
void add_own_upgrade(std::vector<Upgrade>& upgrades) {
  if constexpr (requires { typename A::UpgradedFrom; }) {
    using Old = typename A::UpgradedFrom;
    upgrades.push_back(upgrade<Old>([](const Old& old) { return A(old); }));
  }
}

}  // namespace detail

}  // namespace ringlet
