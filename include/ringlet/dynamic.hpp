/// @file
/// Actor types as run-time descriptors, for code that has no C++ type for them; see
/// [Types known only at run time](docs/dynamic.md).
#pragma once

#include <ringlet/detail/wire/hide_macros.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ringlet/system.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ringlet {

namespace detail {

struct TypeDescription;

}  // namespace detail

/// Loads actor types from headers, and spawns and messages them by their descriptors. Any thread
/// may call its functions.
namespace dynamic {

/// A message, an answer or a state: the bytes of its struct or, if it is packed, its MessagePack.
using Bytes = std::span<const std::byte>;

/// A field of a struct. The fields of a nested struct are listed one by one.
struct Field {
  std::string name;    ///< Its path from the outer struct, such as `position.x`.
  std::string type;    ///< The name of its type, such as `int32`, `float64[3]` or an enum's.
  std::size_t offset;  ///< In bytes, from the start of the outer struct.
  std::size_t size;    ///< The size of its type, in bytes.
  /// For a bit-field, how many bits past `offset` it starts. Otherwise zero.
  unsigned bit_offset = 0;
  unsigned bit_width = 0;  ///< Zero unless it is a bit-field.
};

/// The type of a state, a message or an answer.
class Type {
 public:
  /// Its name as C++ source.
  const std::string& name() const { return name_; }
  /// The number of bytes of a value. It is zero for a packed type and for an empty message.
  std::size_t size() const { return size_; }
  /// Whether its values are MessagePack.
  bool packed() const { return packed_; }
  /// Its fields. There are none if it is packed. A type that is not a struct has one, with no name.
  std::span<const Field> fields() const { return fields_; }
  /// Returns the field with that name.
  /// @throws InvalidArgument if there is none.
  const Field& field(std::string_view name) const;
  /// The bytes of a value-initialised state or message. It is empty for an answer, a packed type,
  /// or a type with no default constructor.
  Bytes default_value() const { return default_value_; }

 private:
  friend struct detail::Access;
  Type(detail::TypeDescription description, std::size_t size, bool packed,
       std::vector<std::byte> default_value);

  std::shared_ptr<const detail::TypeDescription> id_;
  std::string name_;
  std::size_t size_;
  bool packed_;
  std::vector<Field> fields_;
  std::vector<std::byte> default_value_;
};

/// One of the messages that an actor type handles.
class Message {
 public:
  /// Its place in `Actor::messages`.
  std::size_t index() const { return id_.number; }
  /// The type of the message.
  const Type& type() const { return type_; }
  /// The type of its answer, or nothing if the handler returns `void`.
  const std::optional<Type>& reply() const { return reply_; }

 private:
  friend struct detail::Access;
  struct Id {
    const detail::ActorType* actor;
    detail::u32 number;
  };
  Message(const detail::ActorType& actor, detail::u32 number, Type type, std::optional<Type> reply)
      : id_{&actor, number}, type_(std::move(type)), reply_(std::move(reply)) {}

  Id id_;
  Type type_;
  std::optional<Type> reply_;
};

/// The descriptor of an actor type.
class Actor {
 public:
  /// Its name as C++ source.
  const std::string& name() const { return state_.name(); }
  /// The type of its state.
  const Type& state() const { return state_; }
  /// Its traits.
  const Traits& traits() const { return id_->traits; }
  /// Its messages, in the order of its `RINGLET_ACTOR`.
  std::span<const Message> messages() const { return messages_; }
  /// Returns the message with that name, which may lack its namespaces if only one has it.
  /// @throws InvalidArgument if there is no such message, or more than one.
  const Message& message(std::string_view name) const;

 private:
  friend struct detail::Access;
  Actor(const detail::ActorType& type, Type state, std::vector<Message> messages)
      : id_(&type), state_(std::move(state)), messages_(std::move(messages)) {}

  const detail::ActorType* id_;
  Type state_;
  std::vector<Message> messages_;
};

/// The actor types that one call of `load` has compiled.
class Library {
 public:
  /// Every actor type that the headers declare or include.
  std::span<const Actor> actors() const { return actors_; }
  /// Returns the actor type with that name, which may lack its namespaces if only one has it.
  /// @throws InvalidArgument if there is no such type, or more than one.
  const Actor& actor(std::string_view name) const;

 private:
  friend struct detail::Access;
  explicit Library(std::vector<Actor> actors) : actors_(std::move(actors)) {}

  std::vector<Actor> actors_;
};

/// Compiles the headers, and returns the descriptors of their actors. They last until the process
/// ends. Every System that starts afterwards can run them. Unchanged headers give the same Library
/// again.
/// @throws CompileError if the headers do not compile.
/// @throws InvalidArgument if a header is missing, if there is no actor, or if the process already
///         has another version of one of the types.
/// @throws BackendUnavailable if there is no C++ compiler.
const Library& load(const ReloadOptions& source);

/// The address of one actor. It comes from a Group.
class Ref {
 private:
  friend struct detail::Access;
  struct Id {
    const Actor* actor;
    detail::Header address;
    std::vector<std::byte> key;  ///< Empty unless the key travels with each message.
  };
  Ref(const Actor& actor, detail::Header address, std::vector<std::byte> key = {})
      : id_{&actor, address, std::move(key)} {}

  Id id_;
};

/// Actors of one type: a group or, if the type has a key in its traits, a keyed group.
class Group {
 public:
  /// The type of its actors.
  const Actor& actor() const { return *actor_; }
  /// Returns the actor with that index or, in a keyed group, with that integer key.
  /// @throws InvalidArgument if the index is past the end, or the keys are texts.
  Ref operator[](std::uint64_t index_or_key) const;
  /// Returns the actor with that text key.
  /// @throws InvalidArgument if the group has no text keys, or the key has over 63 bytes.
  Ref operator[](std::string_view key) const;

 private:
  friend struct detail::Access;
  Group(const Actor& actor, detail::GroupId id) : actor_(&actor), id_(id) {}

  const Actor* actor_;
  detail::GroupId id_;
};

/// The answer to `ask`.
struct Reply {
  std::vector<std::byte> bytes;  ///< Empty if the handler returns `void` or an empty struct.
};

/// Does what `System::spawn` does or, for a type with a key, what `System::keyed` does.
/// @param system The system that is to run the actors.
/// @param actor Their type.
/// @param count The number of actors, or the capacity of a keyed group, which may be `unlimited`.
/// @param initial One state for all actors or, except in a keyed group, one for each. If it is
///        empty, they start from the type's default value.
/// @param placement The nodes that they live on.
/// @throws InvalidArgument if `initial` has another size, and whatever those calls throw.
Group spawn(System& system, const Actor& actor, std::size_t count, Bytes initial = {},
            const Placement& placement = Placement::blocks());

/// Does what `System::tell` does.
/// @throws InvalidArgument if the message is another actor type's, or the bytes have the wrong
/// size.
void tell(System& system, const Ref& to, const Message& message, Bytes bytes = {});

/// Does what `System::ask` does.
/// @throws InvalidArgument as `tell` does.
[[nodiscard]] Future<Reply> ask(System& system, const Ref& to, const Message& message,
                                Bytes bytes = {}, std::optional<Duration> timeout = {});

/// Does what `System::broadcast` does.
/// @throws InvalidArgument as `tell` does.
void broadcast(System& system, const Group& to, const Message& message, Bytes bytes = {});

/// Does what `System::states` does, and returns the states one after another.
std::vector<std::byte> states(System& system, const Group& group);

/// Gives the group a name in the system and in its checkpoints, as `System::remember` does.
void remember(System& system, const std::string& name, const Group& group);

/// Does what `System::restore` does, for a checkpoint that has actors of the library's types.
CheckpointInfo restore(System& system, const std::filesystem::path& path, const Library& library);

/// Returns the group that `remember` has given that name.
/// @throws InvalidArgument if there is no such group, or its actors are of another type.
Group recall(System& system, const std::string& name, const Actor& actor);

}  // namespace dynamic

namespace detail {

template <>
struct Answers<dynamic::Reply> {
  static dynamic::Reply read(Ask& ask) { return {take_answer(ask)}; }
};

}  // namespace detail
}  // namespace ringlet

#include <ringlet/detail/wire/restore_macros.hpp>
