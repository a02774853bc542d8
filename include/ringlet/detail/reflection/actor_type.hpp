// The type-erased description of an actor type, through which the host runtime spawns and runs it.
#pragma once

#include <array>
#include <ringlet/detail/dispatch/type_entry.hpp>
#include <ringlet/detail/reflection/type_layout.hpp>
#include <span>
#include <typeinfo>

namespace ringlet::detail {

struct MessageType {
  TypeLayout message;
  TypeLayout reply;
  DispatchFlags dispatch_flags;
  bool is_answer;
};

template <class A, class... Messages>
constexpr auto message_types(Declared<A, Messages...> /*declared*/) {
  return std::array<MessageType, sizeof...(Messages)>{
      MessageType{type_layout<Messages>(), type_layout<typename HandlerOf<A, Messages>::Reply>(),
                  DispatchFlags::of_message<A, Messages>(), is_answer<Messages>}...};
}

/// What the runtime knows of an actor type.
struct ActorType {
  const std::type_info& identity;
  std::size_t size;
  std::size_t key_size;
  Traits traits;
  Needs needs;
  TypeEntry handle;  ///< For the CPU backend. The ring kernel compiles its own copy of the code.
  TypeLayout state;
  DispatchFlags dispatch_flags;
  std::span<const MessageType> messages;
  bool is_trivially_copyable;  ///< If not, its state may have containers.
  TypeLayout constants;        ///< Used only if its traits have constants, as is the next.
  void (*make_default_constants)(std::byte* at);
};

/// Registers an actor type for as long as the object lives, so that another process can refer to
/// the type by name.
class TypeRegistration {
 public:
  using Getter = const ActorType& (*)();

  explicit TypeRegistration(Getter type);
  ~TypeRegistration();
  TypeRegistration(const TypeRegistration&) = delete;
  TypeRegistration& operator=(const TypeRegistration&) = delete;

 private:
  Getter type_;
};

template <class A>
const ActorType& actor_type();

/// Registers A as the program starts, even in a process that never reaches the code that uses A.
template <class A>
inline const TypeRegistration type_registration{&actor_type<A>};

template <class A>
const ActorType& actor_type() {
#ifndef RINGLET_DETAIL_EXPORTING
  static_cast<void>(&type_registration<A>);
#endif
  static constexpr auto messages = message_types(DeclarationOf<A>{});
  static const ActorType type{typeid(A),
                              sizeof(A),
                              wire_size<KeyOf<A>>(),
                              traits_of<A>(),
                              needs_of<A>(),
                              &enter_type<A, ThreadGroupOf<A>>,
                              state_layout<A>(),
                              DispatchFlags::of_actor<A>(),
                              messages,
                              std::is_trivially_copyable_v<A>,
                              state_layout<ConstantsOf<A>>(),
                              [](std::byte* at) { new (at) ConstantsOf<A>(); }};
  return type;
}

}  // namespace ringlet::detail
