#include "cli/emission_port.hpp"

#include <fmt/format.h>

#include <ringlet/sender.hpp>

#include "cli/json.hpp"
#include "mailbox/mailbox.hpp"

namespace ringlet::cli {

/// Stands for the message in a port's signature, which needs a C++ type. Checkpoints hold its name.
struct Emitted;

namespace {

detail::PortSignature signature_of(const RecipientField& field,
                                   const detail::TypeDescription** loaded) {
  const detail::u32 size = field.message_size();
  return {size,
          {&typeid(Emitted*), field.packed ? 1 : std::max(size, 1U), 1, 0, nullptr, loaded},
          detail::type_layout<void>()};
}

}  // namespace

std::string EmissionPort::name_for(const std::string& actor, const RecipientField& field) {
  // The offset tells apart a field and one that it hides, and paths that were cut to the same text.
  std::string name =
      fmt::format("{}.{} at {}", detail::canonical_name(actor), field.path, field.offset);
  return name.erase(0, name.size() - std::min(name.size(), detail::max_name_bytes));
}

std::shared_ptr<EmissionPort> EmissionPort::open(System& system, EmissionQueue& queue,
                                                 const std::string& actor,
                                                 const RecipientField& field) {
  const detail::PortParts parts = detail::mailbox_for(system, field.packed).port_parts();
  std::shared_ptr<EmissionPort> port{
      new EmissionPort{parts, queue, actor, field, std::make_unique<Described>()}};
  parts.ports.add(port,
                  port->most_bytes_ / (field.packed ? 1 : std::max(port->message_size(), 1U)));
  return port;
}

EmissionPort::EmissionPort(detail::PortParts parts, EmissionQueue& queue, const std::string& actor,
                           const RecipientField& field, std::unique_ptr<Described> described)
    : Port(detail::PortKind::inbox, signature_of(field, &described->loaded),
           name_for(actor, field)),
      parts_(parts),
      queue_(queue),
      line_start_(fmt::format(R"({{"actor":{},"field":{},"message":{},)", dump_json(actor),
                              dump_json(field.path), dump_json(field.message->front().name))),
      packed_(field.packed),
      wants_answer_(field.wants_answer),
      most_bytes_(detail::most_excess(parts.status.options, 0)),
      described_(std::move(described)) {
  follow(field);
}

detail::Header EmissionPort::recipient() const {
  return {address().bits | (packed_ ? detail::packed_bit : 0)};
}

std::string EmissionPort::line_for(detail::Bytes message) const {
  const auto line = [&](std::string_view body, const std::string& warning) {
    return fmt::format("{}\"body\":{}{}}}\n", line_start_, body,
                       warning.empty() ? "" : R"(,"warning":)" + dump_json(warning));
  };
  try {
    const Decoded body = decode_value(message, *nodes_, packed_);
    return line(body.text, body.formless.empty() ? "" : body.formless + " has no JSON form");
  } catch (const std::exception& error) {
    return line("null", fmt::format("its MessagePack cannot be read: {}", error.what()));
  }
}

std::optional<std::string> EmissionPort::difference_from(const RecipientField& field) const {
  if (auto change = difference(described_->message, {.nodes = *field.message})) return change;
  if (field.message_size() != message_size()) return "it travels in another form or size";
  return std::nullopt;
}

void EmissionPort::follow(const RecipientField& field) {
  described_->message.nodes = *field.message;
  nodes_ = field.message;
}

void EmissionPort::deliver(const std::byte* messages, std::size_t count) {
  if (!queue_.push(*this, {messages, count * message_size()}, count, most_bytes_))
    parts_.dead_letters.count(detail::Cause::backlog, address(), count);
}

void EmissionPort::deliver(detail::Bytes message, detail::u64 promise) {
  if (!queue_.push(*this, message, 1, most_bytes_))
    return parts_.replies.refuse(promise, detail::Cause::backlog, address());
  if (promise == 0) return;
  if (wants_answer_) {
    parts_.replies.fail(promise, std::make_exception_ptr(InvalidArgument{
                                     "ringlet run prints this message, and cannot answer it"}));
  } else {
    parts_.replies.settle(promise, detail::status_ok, {});
  }
}

bool EmissionPort::offer(detail::Bytes message, detail::u64 promise) {
  deliver(message, promise);
  return true;
}

// Nothing has run before a restore, so these messages are the port's first.
void EmissionPort::resume(const detail::PortCut& cut) {
  detail::Bytes rest = cut.bytes;
  if (!packed_) queue_.push(*this, rest, cut.unread, SIZE_MAX);
  for (const detail::u64 size : cut.sizes)
    queue_.push(*this, std::exchange(rest, rest.subspan(size)).first(size), 1, SIZE_MAX);
}

}  // namespace ringlet::cli
