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

std::vector<std::byte> body_of(const json& request, const dynamic::Type& type) {
  const auto body = request.find("body");
  if (!type.packed() && type.size() == 0 && (body == request.end() || body->is_null())) return {};
  if (body != request.end()) return encode_message(*body, type);
  throw InvalidArgument{"body is missing, and " + type.name() + " is not empty"};
}

}  // namespace

Pending send_request(const LineReader::Line& line, const dynamic::Library& library,
                     Directory& directory, System& system) {
  const json request = request_in(line);
  const dynamic::Actor& actor = library.actor(request["actor"].get_ref<const std::string&>());
  const dynamic::Message& message = actor.message(request["message"].get_ref<const std::string&>());
  const std::vector<std::byte> body = body_of(request, message.type());
  // Decode a dummy answer, so that one with no JSON form is refused before the message is sent.
  if (const auto& reply = message.reply(); reply && !reply->packed()) {
    const Decoded dummy = decode_answer(std::vector<std::byte>(reply->size()), *reply);
    if (!dummy.formless.empty())
      throw InvalidArgument{"the answer has a " + dummy.formless + ", which has no JSON form"};
  }
  return {line.number, ask(system, directory.find(actor, request["key"]), message, body), &message};
}

}  // namespace ringlet::cli
