#include "cli/request.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "cli/json.hpp"

namespace ringlet::cli {
namespace {

using nlohmann::json;

json request_in(const LineReader::Line& line) {
  if (line.too_long)
    throw InvalidArgument{fmt::format("the line has over {} MiB", LineReader::longest_line >> 20)};
  json request = parse_json(line.text);
  if (!request.is_object())
    throw InvalidArgument{"expected an object with actor, key, message and perhaps body"};
  for (const auto& [name, value] : request.items()) {
    if (name == "actor" || name == "key" || name == "message" || name == "body") continue;
    throw InvalidArgument{
        fmt::format("'{}' is none of actor, key, message and body", name.substr(0, 200))};
  }
  for (const std::string name : {"actor", "key", "message"}) {
    if (!request.contains(name)) throw InvalidArgument{name + " is missing"};
    if (name != "key" && !request[name].is_string())
      throw InvalidArgument{name + ": expected a string"};
  }
  return request;
}

std::vector<std::byte> body_of(const json& request, const WireType& type) {
  const auto body = request.find("body");
  if (type.size == 0 && (body == request.end() || body->is_null())) return {};
  if (body != request.end()) return encode_message(*body, type);
  throw InvalidArgument{"body is missing, and " + type.description.name + " is not empty"};
}

/// Lays out the key and then the message, with the padding that `detail::join` would give them.
std::vector<std::byte> behind_key(const Directory::Receiver& to, const std::vector<std::byte>& body,
                                  std::size_t alignment) {
  std::vector<std::byte> wire = to.key;
  const auto pad_to = [&](std::size_t unit) {
    wire.resize((wire.size() + unit - 1) / unit * unit);
  };
  pad_to(alignment);
  wire.insert(wire.end(), body.begin(), body.end());
  pad_to(std::max(alignment, to.key_alignment));
  return wire;
}

}  // namespace

Pending send_request(const LineReader::Line& line, const Catalogue& catalogue, Directory& directory,
                     detail::Lane& lane) {
  const json request = request_in(line);
  const CataloguedActor& actor = catalogue.actor(request["actor"]);
  const std::size_t number = catalogue.message(actor, request["message"]);
  const detail::DispatchFlags dispatch_flags = actor.type->messages[number].dispatch_flags;
  const WireType& type = actor.messages[number];
  const WireType& reply = actor.replies[number];
  const std::vector<std::byte> body = body_of(request, type);
  // Decode a dummy answer, so that one with no JSON form is refused before the message is sent.
  if (!reply.packed) decode_answer(std::vector<std::byte>(reply.size), reply);

  const Directory::Receiver to = directory.find(actor, request["key"]);
  const detail::Header header =
      detail::Header{to.address.bits | (dispatch_flags.defers() ? detail::deferred_bit : 0) |
                     (type.packed ? detail::packed_bit : 0)}
          .with_message(static_cast<detail::u32>(number));
  const auto reply_size =
      reply.packed ? detail::variable_size : static_cast<detail::u32>(reply.size);
  if (type.packed) return {line.number, ask(lane, {header, to.key, body}, reply_size, {}), &reply};
  const auto wire = behind_key(to, body, type.description.alignment);
  if (wire.size() > detail::max_message_bytes)
    throw InvalidArgument{"a message and its key must fit in 64 KiB together"};
  return {line.number, ask(lane, single(header, wire), reply_size, {}), &reply};
}

}  // namespace ringlet::cli
