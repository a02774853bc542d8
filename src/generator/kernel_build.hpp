// Builds a ring kernel. The scheduler was compiled with Ringlet, for the usual targets. Each actor
// type is compiled by itself, through the disk cache, and nvJitLink joins the
// parts.
#pragma once

#include <stop_token>

#include "generator/kernel_source.hpp"
#include "generator/listing.hpp"
#include "toolkit/compiler/binary.hpp"

namespace ringlet::detail {

/// The table of types takes 64 bytes for each, of a kernel's 64 KiB of constant memory.
inline constexpr std::size_t max_actor_types = 1000;

struct KernelActor {
  std::string name;  ///< As C++ source.
  std::string file;  ///< The header that has its RINGLET_ACTOR.
  /// For a generated type, the whole text of that file, which is among no other type's sources.
  std::string generated{};
};

std::vector<KernelActor> kernel_actors(const std::vector<ListedActor>& listed);

/// The request for one type's code, from only the headers that lead to it.
gpu::CompileRequest type_request(const ActorSources& sources, const KernelActor& actor,
                                 const KernelTarget& target);

/// The actors get their type numbers in the order given. The binary's log has the compiler's
/// warnings, and then the linker's report. Throws CompileError, BackendUnavailable or Cancelled. It
/// is quicker with the `pch` that `list_actors` has used.
BinaryState build_kernel(const ActorSources& sources, const std::vector<KernelActor>& actors,
                         const KernelTarget& target, const std::stop_token& stop = {},
                         const PchFolder& pch = {});

}  // namespace ringlet::detail
