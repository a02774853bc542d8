#include "runtime/metrics/metered_type.hpp"

#include "mailbox/losses/key_text.hpp"
#include "support/type_name.hpp"

namespace ringlet::detail {

MeteredType MeteredType::of(const ActorType& type) {
  MeteredType named{demangle(type.identity.name()), {}, type.traits.key};
  for (const MessageType& each : type.messages)
    named.messages.push_back(demangle(each.message.identity->name()));
  return named;
}

std::string MeteredType::receiver_of(const Sample& sample) const {
  return key == KeyKind::none ? std::to_string(sample.position()) : key_text(key, sample.key);
}

std::string MeteredType::message_of(const Sample& sample) const {
  const u32 number = Header{sample.header}.message();
  return number < messages.size() ? messages[number] : "message " + std::to_string(number + 1);
}

}  // namespace ringlet::detail
