/// @file
/// Checks descriptions of actor types, and generates the source of their ring kernel. Nothing here
/// needs a GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <ringlet/actor.hpp>
#include <ringlet/detail/node/thread_group.hpp>
#include <ringlet/detail/reflection/layout.hpp>
#include <ringlet/gpu/compiler.hpp>
#include <string>
#include <typeinfo>
#include <vector>

namespace ringlet::gpu {

/// Describes a type as the host sees it. A type of variable length counts as one byte, and so does
/// `void`.
struct TypeInfo {
  /// The type's C++ name, with its namespaces.
  std::string name = "void";
  /// The type's size in bytes.
  std::size_t size = 1;
  /// The type's alignment in bytes.
  std::size_t alignment = 1;
  /// Whether the type is trivially copyable, as states, messages and answers must be.
  bool trivially_copyable = true;
  /// A hash of the layout of the type's fields, or zero if the layout is not known.
  std::uint64_t fields = 0;
};

/// Describes one message that an actor accepts.
struct MessageInfo {
  TypeInfo type{};        ///< The message's type.
  TypeInfo reply{};       ///< The type of its answer, or `void`.
  unsigned handlers = 1;  ///< How many handlers take the message. Only 1 is valid.
};

/// Describes an actor type. `describe` makes one, or you may fill it in by hand.
struct ActorInfo {
  /// The header with the actor's `RINGLET_ACTOR`: a file, or one of `CompileOptions::headers`.
  std::filesystem::path header{};
  /// The actor's struct.
  TypeInfo state{};
  /// The messages that the actor accepts, in the order of its `RINGLET_ACTOR`.
  std::vector<MessageInfo> messages{};
  /// The actor's `traits` member, or the defaults if it has none.
  Traits traits{};
  /// The size of the actor's `Scratch`, or zero if it has none.
  std::size_t scratch_bytes = 0;
};

/// The kinds of mistake that `validate` finds.
enum class Flaw {
  /// The unit's name is not an identifier, or a type is local, in an unnamed namespace or given
  /// twice.
  bad_name,
  /// A state, a message or an answer is not trivially copyable.
  not_trivially_copyable,
  /// A size, or the number of messages, is over its [limit](docs/limits.md).
  too_large,
  /// No public handler takes a listed message.
  missing_handler,
  /// Several handlers take a listed message.
  ambiguous_handler,
  /// The header has no `RINGLET_ACTOR` for that type with that many messages, or no actors were
  /// given.
  undeclared,
  /// The host and the GPU disagree on a type's size, alignment or fields.
  layout_differs,
  /// A header cannot be read, or NVRTC refuses it. The reason has NVRTC's log.
  does_not_compile,
};

/// One mistake that `validate` has found.
struct Problem {
  Flaw flaw;           ///< The kind of mistake.
  std::string reason;  ///< A description for people to read.
};

/// The options of `validate` and `generate`.
struct GenerateOptions {
  /// An identifier that names the generated source and the host wrapper.
  std::string unit = "actors";
  /// Adds a function for nvcc to compile: `ringlet::System launch_<unit>(const ringlet::Options&)`.
  bool host_wrapper = false;
  /// The options for reading the actors' headers and for compiling the kernel.
  CompileOptions compile{};
};

/// The shared memory that each block of a ring kernel uses.
struct SharedMemory {
  std::size_t static_bytes;   ///< The static part, at most 320 bytes over the true figure.
  std::size_t dynamic_bytes;  ///< The dynamic part, which a launch asks for.
};

}  // namespace ringlet::gpu

namespace ringlet::detail {

std::string name_of(const std::type_info& type);

template <class T, class Own = Layout<T>>
gpu::TypeInfo type_info_of() {
  gpu::TypeInfo info{name_of(typeid(T)), Own::size, Own::alignment,
                     std::is_void_v<T> || std::is_trivially_copyable_v<T>};
  if constexpr (std::is_trivially_copyable_v<T>) info.fields = Own::fields();
  return info;
}

template <class A, class... Messages>
gpu::ActorInfo actor_info_of(const std::filesystem::path& header,
                             Declared<A, Messages...> /*list*/) {
  return {header,
          type_info_of<A, BytesLayout<A>>(),
          {{type_info_of<Messages>(), type_info_of<typename HandlerOf<A, Messages>::Reply>(),
            HandlerOf<A, Messages>::count}...},
          traits_of<A>(),
          wire_size<typename ScratchOf<A>::Type>()};
}

}  // namespace ringlet::detail

namespace ringlet::gpu {

/// Describes an actor type for `validate` and `generate`.
/// @tparam A The actor type.
/// @tparam Messages The messages that `A` accepts. By default, they are those of its
///   `RINGLET_ACTOR`. If you list them, `A` need not have that macro yet, and may have mistakes
///   that the macro would not compile.
/// @param header The header that declares `A`. This call does not read it.
/// @return The description.
/// @threads Any thread may call it.
template <class A, class... Messages>
ActorInfo describe(const std::filesystem::path& header) {
  if constexpr (sizeof...(Messages) == 0) {
    return detail::actor_info_of(header, detail::DeclarationOf<A>{});
  } else {
    return detail::actor_info_of(header, detail::Declared<A, Messages...>{});
  }
}

/// Finds the mistakes that would keep a set of actors from running on a GPU.
///
/// It first checks the descriptions. Only if they are sound does it have NVRTC read the headers,
/// and compare the GPU's view of each type with the host's.
/// @param actors The descriptions of the actor types.
/// @param options The unit's name, and the options for reading the headers.
/// @return The problems, or an empty vector if there are none.
/// @throws InvalidArgument if `options.compile` is not valid.
/// @throws BackendUnavailable if NVRTC cannot be loaded.
/// @threads Any thread may call it.
std::vector<Problem> validate(const std::vector<ActorInfo>& actors,
                              const GenerateOptions& options = {});

/// Generates the ring kernel, which schedules and runs the handlers, for a set of actors.
///
/// `ringlet_add_actors` does this during a build; this call is for tools. See [The
/// generator](docs/compiler.md#the-generator).
/// @code
/// ringlet::gpu::CompileRequest unit =
///     ringlet::gpu::generate({ringlet::gpu::describe<Counter>("counter.hpp")});
/// ringlet::gpu::Binary ring = compiler.compile(unit);
/// @endcode
/// @param actors The descriptions of the actor types.
/// @param options The unit's name, the compiler's options, and whether to add a host wrapper.
/// @return The kernel's source, and all else that a Compiler needs.
/// @throws InvalidArgument if `options.compile` is not valid, or if `validate` finds problems. The
///   text has their reasons.
/// @throws BackendUnavailable if NVRTC cannot be loaded.
/// @threads Any thread may call it.
CompileRequest generate(const std::vector<ActorInfo>& actors, const GenerateOptions& options = {});

/// Estimates the shared memory of each block of the actors' ring kernel, without compiling it.
/// @param actors The descriptions of the actor types.
/// @param multiprocessors The number of SMs. Every block needs the same, however many there are.
/// @return The static and the dynamic part.
/// @threads Any thread may call it.
SharedMemory estimate_shared_memory(const std::vector<ActorInfo>& actors, unsigned multiprocessors);

}  // namespace ringlet::gpu
