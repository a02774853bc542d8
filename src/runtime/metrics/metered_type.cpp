#include "runtime/metrics/metered_type.hpp"

#include "support/type_name.hpp"

namespace ringlet::detail {

MeteredType MeteredType::of(const ActorType& type) {
  MeteredType named{demangle(type.identity.name()), {}, type.traits.key};
  for (const MessageType& each : type.messages)
    named.messages.push_back(demangle(each.message.identity->name()));
  return named;
}

std::string MeteredType::receiver_of(const Sample& sample) const {
  if (key == KeyKind::none) return std::to_string(sample.position());
  if (key == KeyKind::integer) return std::to_string(sample.key[0]);
  // A sample that was read while it was being replaced may claim any size.
  const auto text = std::bit_cast<TextKey>(sample.key);
  return std::string{text.view().substr(0, TextKey::capacity)};
}

std::string MeteredType::message_of(const Sample& sample) const {
  const u32 number = Header{sample.header}.message();
  return number < messages.size() ? messages[number] : "message " + std::to_string(number + 1);
}

}  // namespace ringlet::detail
