// From a description of some actor types to the source of their ring kernel. It needs no GPU.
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

/// A type as the host sees it. One of a variable length counts as a single byte, and so does void.
struct TypeInfo {
  std::string name = "void";
  std::size_t size = 1;
  std::size_t alignment = 1;
  bool trivially_copyable = true;
  /// A hash of how its fields are laid out, or zero if that is not known.
  std::uint64_t fields = 0;
};

struct MessageInfo {
  TypeInfo type{};
  TypeInfo reply{};
  unsigned handlers = 1;
};

struct ActorInfo {
  /// The file with its RINGLET_ACTOR, or one of `CompileOptions::headers`.
  std::filesystem::path header{};
  TypeInfo state{};
  /// In the order of that RINGLET_ACTOR.
  std::vector<MessageInfo> messages{};
  Traits traits{};
  std::size_t scratch_bytes = 0;
};

enum class Flaw {
  bad_name,
  not_trivially_copyable,
  too_large,
  missing_handler,
  ambiguous_handler,
  undeclared,
  layout_differs,
  does_not_compile,
};

struct Problem {
  Flaw flaw;
  std::string reason;
};

struct GenerateOptions {
  /// An identifier, which names the source and the wrapper.
  std::string unit = "actors";
  /// Adds `ringlet::System launch_<unit>(const ringlet::Options&)`, for nvcc to compile.
  bool host_wrapper = false;
  CompileOptions compile{};
};

/// For each block.
struct SharedMemory {
  std::size_t static_bytes;
  std::size_t dynamic_bytes;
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

/// With no messages, it takes those of A's RINGLET_ACTOR. With some, A need not have one yet, and
/// may have mistakes that RINGLET_ACTOR would not compile.
template <class A, class... Messages>
ActorInfo describe(const std::filesystem::path& header) {
  if constexpr (sizeof...(Messages) == 0) {
    return detail::actor_info_of(header, detail::DeclarationOf<A>{});
  } else {
    return detail::actor_info_of(header, detail::Declared<A, Messages...>{});
  }
}

/// What is wrong with the descriptions. If that is nothing, it has NVRTC read the headers, and
/// gives where the GPU disagrees.
std::vector<Problem> validate(const std::vector<ActorInfo>& actors,
                              const GenerateOptions& options = {});

/// One ring kernel for all the actors: its `source`, and all else that a Compiler needs. Throws
/// InvalidArgument with the reasons if `validate` finds any.
CompileRequest generate(const std::vector<ActorInfo>& actors, const GenerateOptions& options = {});

/// For a kernel with a block on each of that many SMs. The static part is at most 320 bytes high.
SharedMemory estimate_shared_memory(const std::vector<ActorInfo>& actors, unsigned multiprocessors);

}  // namespace ringlet::gpu
