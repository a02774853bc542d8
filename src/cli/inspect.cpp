// `ringlet inspect`: describes a checkpoint file, without needing its actors' code.
#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "cli/commands.hpp"
#include "runtime/checkpoint/image_file.hpp"
#include "runtime/checkpoint/stored_messages.hpp"
#include "support/printable.hpp"

namespace ringlet::cli {
namespace {

using detail::Image;
using detail::printable;

void print_group(const Image& image, const detail::StoredGroup& group,
                 const detail::StoredActorType& type) {
  const detail::GroupKind kind = group.kind;
  if (kind == detail::GroupKind::spawned) {
    fmt::print("  group of {}, {} bytes of state\n", group.capacity,
               group.capacity * type.state.size);
  } else {
    std::size_t living = 0;
    for_each_share(image, group, [&](const detail::StoredShare& share, detail::u32 /*node*/) {
      living += share.actors.size();
    });
    fmt::print("  {} with {} living{}\n", kind == detail::GroupKind::pool ? "pool" : "keyed group",
               living, group.grows ? "" : fmt::format(", and room for {}", group.capacity));
  }
}

void print_actors(const Image& image) {
  for (std::size_t number = 0; number < image.types.size(); ++number) {
    const detail::StoredActorType& type = image.types[number];
    fmt::print("actor {}, {} byte{}\n", printable(type.state.name), type.state.size,
               type.state.size == 1 ? "" : "s");
    for (const detail::StoredMessageType& message : type.messages)
      fmt::print("  message {}\n", printable(message.type.name));
    for (const detail::StoredGroup& group : image.groups) {
      if (group.type == number) print_group(image, group, type);
    }
  }
}

void print_names(const Image& image) {
  for (const auto& [name, offset] : image.offsets)
    fmt::print("sender '{}', at offset {}\n", printable(name), offset);
  for (const detail::StoredPort& port : image.ports) {
    if (port.name.empty()) continue;
    if (port.kind == detail::PortKind::service) {
      fmt::print("service '{}', with {} waiting\n", printable(port.name), port.backlog.unread);
    } else {
      fmt::print("inbox '{}', at offset {}, with {} unread\n", printable(port.name),
                 port.backlog.offset, port.backlog.unread);
    }
  }
  for (const auto& [name, value] : image.values)
    fmt::print("value '{}', a {}\n", printable(name), printable(value.type.name));
}

}  // namespace

void inspect(const std::filesystem::path& checkpoint) try {
  const Image image = detail::read_image(checkpoint);
  fmt::print("checkpoint {}, format {}, {} bytes, from {} node{}\n", image.number, image.version,
             file_size(checkpoint), image.nodes, image.nodes == 1 ? "" : "s");
  print_actors(image);
  std::size_t messages = 0;
  detail::for_each_message(image.messages.bytes,
                           [&](const detail::StoredMessage& /*each*/) { ++messages; });
  std::size_t buffer_bytes = 0;
  for (const detail::StoredBuffer& buffer : image.buffers)
    buffer_bytes += buffer.bytes.bytes.size();
  fmt::print("messages in flight: {}\ntimers: {}\ntopics: {}\nphases: {}\nbuffers: {}, {} bytes\n",
             messages, image.timers.size(), image.topics.size(), image.phases.size(),
             image.buffers.size(), buffer_bytes);
  for (const detail::StoredTimeline& timeline : image.timelines) {
    fmt::print("timeline at tick {}: lookahead {}, {} groups, {} sources, {} events handled\n",
               timeline.now, timeline.lookahead, timeline.groups.size(), timeline.sources.size(),
               timeline.events);
  }
  print_names(image);
} catch (const CheckpointError& error) {
  throw CheckpointError{fmt::format("{} cannot be read: {}", checkpoint.string(), error.what())};
}

}  // namespace ringlet::cli
