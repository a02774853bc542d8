#include "cluster/definitions.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <tuple>

#include "backend/interface.hpp"
#include "backend/modules.hpp"
#include "support/files.hpp"
#include "support/frame.hpp"
#include "support/printable.hpp"
#include "toolkit/compiler/builtin_headers.hpp"

namespace ringlet::detail {
namespace {

struct DefinitionKey {
  u32 order;
  std::string description;

  RINGLET_FIELDS(order, description);
  bool operator<(const DefinitionKey& other) const {
    return std::tie(order, description) < std::tie(other.order, other.description);
  }
};

/// A hash of each thing that the ranks must agree on. Only the first difference is reported, so the
/// most informative sort first: the engine, then the actor types, then the headers.
using Definitions = std::map<DefinitionKey, u64>;

Definitions own_definitions() {
  Definitions all;
  for (const BuiltinHeader& header : builtin_headers())
    all[{0, "Ringlet's engine"}] += hash_of_key(header.text);
  for (const ActorType* type : registered_types()) {
    const ActorInterface actor = ActorInterface::of(*type);
    std::string text;
    for (const auto& [part, dispatch_flags] : actor.parts) {
      text += fmt::format("{} {} {} {} {};", without_spaces(part.name), part.size, part.alignment,
                          part.probe_hash, dispatch_flags.bits);
      // The names of the type's nodes are left out, because compilers spell them differently.
      for (const TypeNode& node : part.nodes) {
        text += fmt::format("{} {} {};", static_cast<int>(node.kind), node.size, node.count);
        for (const TypeField& field : node.fields)
          text += fmt::format("{} {} {};", field.name, field.type, field.bit_offset);
      }
    }
    all[{1, "the actor " + actor.parts.front().type.name}] += hash_of_key(text);
  }
  for (const ActorModule& module : registered_modules()) {
    for (const auto& [path, text] : module.headers)
      all[{2, "the header " + std::filesystem::path{path}.filename().string()}] +=
          hash_of_key(text);
  }
  return all;
}

/// Returns the root's frame on every rank.
Frame broadcast_frame(int root, Frame frame, MPI_Comm communicator) {
  u64 size = frame.size();
  MPI_Bcast(&size, 1, MPI_UINT64_T, root, communicator);
  if (size != frame.size()) frame = Frame{size};
  MPI_Bcast(frame.bytes().data(), static_cast<int>(size), MPI_BYTE, root, communicator);
  return frame;
}

/// Describes the first difference, or returns an empty string if there is none.
std::string difference(const Definitions& leaders, const Definitions& own) {
  for (const auto& [key, hash] : leaders) {
    const auto found = own.find(key);
    if (found == own.end()) return "it lacks " + key.description;
    if (found->second != hash) return key.description + " differs";
  }
  for (const auto& [key, hash] : own) {
    if (!leaders.contains(key)) return "only it has " + key.description;
  }
  return {};
}

}  // namespace

std::vector<u64> digests_of(const std::vector<std::filesystem::path>& headers) {
  std::vector<u64> digests;
  digests.reserve(headers.size());
  for (const auto& header : headers)
    digests.push_back(hash_of_key(std::string_view{read_file(header).value_or("")}));
  return digests;
}

void check_digests(const std::vector<std::filesystem::path>& headers,
                   const std::vector<u64>& leaders) {
  const std::vector<u64> own = digests_of(headers);
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (own[i] == leaders.at(i)) continue;
    throw InvalidArgument{fmt::format("the header '{}' is missing, or differs from rank 0's",
                                      printable(headers[i].string()))};
  }
}

void check_definitions(MPI_Comm communicator) {
  const Definitions own = own_definitions();
  const auto leaders = broadcast_frame(0, Frame::of(own), communicator).get<Definitions>();
  const std::string problem = difference(leaders, own);
  int culprit = INT32_MAX;
  if (!problem.empty()) MPI_Comm_rank(communicator, &culprit);
  MPI_Allreduce(MPI_IN_PLACE, &culprit, 1, MPI_INT, MPI_MIN, communicator);
  if (culprit == INT32_MAX) return;
  throw InvalidArgument{
      fmt::format("rank {} was built from other definitions than rank 0: {}", culprit,
                  broadcast_frame(culprit, Frame::of(problem), communicator).get<std::string>())};
}

}  // namespace ringlet::detail
