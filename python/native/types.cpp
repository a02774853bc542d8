// Descriptions of types, in both directions: from Python's classes, and from loaded headers.
#include "backend/backend.hpp"
#include "bindings.hpp"
#include "declarations/declarations.hpp"
#include "dynamic/described_types.hpp"
#include "dynamic/descriptors.hpp"
#include "dynamic/loader.hpp"
#include "runtime/reloader.hpp"

namespace ringlet::detail::python {
namespace {

using FieldTuple = std::tuple<std::string, TypeIndex, u64, u32>;
using EnumeratorPair = std::pair<std::string, std::int64_t>;
/// A TypeNode's kind, name, size, count, divisor, arguments, fields and enumerators.
using NodeTuple = std::tuple<u8, std::string, u64, u64, u64, std::vector<TypeIndex>,
                             std::vector<FieldTuple>, std::vector<EnumeratorPair>>;
using Nodes = std::vector<NodeTuple>;

Nodes tuples_of(const TypeDescription& type) {
  Nodes tuples;
  for (const TypeNode& node : type.nodes) {
    std::vector<FieldTuple> fields;
    fields.reserve(node.fields.size());
    for (const TypeField& each : node.fields)
      fields.emplace_back(each.name, each.type, each.bit_offset, each.bit_width);
    std::vector<EnumeratorPair> enumerators;
    enumerators.reserve(node.enumerators.size());
    for (const Enumerator& each : node.enumerators) enumerators.emplace_back(each.name, each.value);
    tuples.emplace_back(static_cast<u8>(node.kind), node.name, node.size, node.count, node.divisor,
                        node.arguments, fields, enumerators);
  }
  return tuples;
}

TypeLayout layout_from(const std::string& source_name, u64 bytes, u64 alignment,
                       const Nodes& tuples) {
  TypeDescription type{source_name, bytes, alignment, 0, {}};
  for (const auto& [kind, name, size, count, divisor, arguments, fields, enumerators] : tuples) {
    TypeNode node{TypeKind{kind}, name, size, count, divisor, arguments};
    for (const auto& [field, index, bit_offset, bit_width] : fields)
      node.fields.push_back({field, index, bit_offset, bit_width});
    for (const auto& [enumerator, value] : enumerators)
      node.enumerators.push_back({enumerator, value});
    type.nodes.push_back(std::move(node));
  }
  return described_layout(std::move(type));
}

using MessageTuple = std::tuple<TypeLayout, std::optional<TypeLayout>, bool>;

const ActorType& actor_from(TypeLayout state, const std::vector<MessageTuple>& handled,
                            std::optional<TypeLayout> constants, bool lifecycle, bool timers,
                            bool timeline, u8 key, bool has_start_hook) {
  std::vector<DescribedMessage> messages;
  messages.reserve(handled.size());
  for (const auto& [message, reply, takes_promise] : handled)
    messages.push_back({message, reply, takes_promise});
  const Traits traits{.lifecycle = lifecycle,
                      .timers = timers,
                      .key = KeyKind{key},
                      .constants = constants.has_value(),
                      .timeline = timeline};
  return described_actor(state, traits, has_start_hook, messages, constants);
}

nb::dict dict_of(const dynamic::Type& type) {
  nb::dict described;
  described["name"] = type.name();
  described["nodes"] = tuples_of(description_of(type));
  described["alignment"] = description_of(type).alignment;
  described["packed"] = type.packed();
  described["default"] = copy_of(type.default_value());
  return described;
}

nb::dict dict_of(const dynamic::Actor& actor) {
  const ActorType& type = type_of(actor);
  nb::list messages;
  for (const dynamic::Message& message : actor.messages()) {
    const std::optional<dynamic::Type>& reply = message.reply();
    messages.append(nb::make_tuple(dict_of(message.type()),
                                   reply ? nb::object{dict_of(*reply)} : nb::none(),
                                   type.messages[message.index()].dispatch_flags.defers()));
  }
  nb::dict described;
  described["type"] = nb::cast(&type, nb::rv_policy::reference);
  described["state"] = dict_of(actor.state());
  described["messages"] = messages;
  described["key"] = static_cast<int>(type.traits.key);
  described["lifecycle"] = type.traits.lifecycle;
  described["timeline"] = type.traits.timeline;
  described["constants"] = nb::none();
  if (type.traits.constants) {
    const Memory defaults = map_host_memory(type.constants.size, "default constants");
    type.make_default_constants(defaults.get());
    described["constants"] = nb::make_tuple(tuples_of(TypeDescription::of(type.constants)),
                                            copy_of({defaults.get(), type.constants.size}));
  }
  return described;
}

/// Returns a number for the library, its actors, all the types that their handlers send, and
/// whether the systems that start from now on have this version in their kernels.
nb::tuple load_headers(ReloadOptions options) {
  settle(options);
  bool is_registered = true;
  const dynamic::Library& library = *waiting([&] {
    try {
      return &dynamic::load(options);
    } catch (const InvalidArgument&) {
      // If the process does not merely have another version, this throws the same.
      is_registered = false;
      return &load_any_version(options);
    }
  });
  nb::list actors;
  for (const dynamic::Actor& actor : library.actors()) actors.append(dict_of(actor));
  nb::list sent;
  for (const auto& [key, type] : declarations_of(library).messages) sent.append(tuples_of(type));
  return nb::make_tuple(reinterpret_cast<std::uintptr_t>(&library), actors, sent, is_registered);
}

}  // namespace

void bind_types(nb::module_& module) {
  nb::class_<TypeLayout>(module, "Layout").def(nb::new_(&layout_from));
  const nb::class_<ActorType> actor_type{module, "ActorType"};
  module.def("describe_actor", &actor_from, nb::rv_policy::reference);
  nb::class_<ReloadOptions>(module, "Headers")
      .def(nb::init<std::vector<std::filesystem::path>, std::vector<std::filesystem::path>,
                    std::map<std::string, std::string>>());
  module.def("load", &load_headers);
}

}  // namespace ringlet::detail::python
