#include "cli/wiring.hpp"

#include <fmt/format.h>

#include <cstring>
#include <ringlet/error.hpp>

#include "runtime/checkpoint/image_file.hpp"

namespace ringlet::cli {
namespace {

/// Whether the checkpoint has states of that type, which it can take as they are.
bool has_states_of(const detail::Image& image, const dynamic::Actor& actor) {
  const detail::TypeDescription& now = detail::description_of(actor.state());
  return std::ranges::any_of(image.types, [&](const detail::StoredActorType& type) {
    return detail::canonical_name(type.state.name) == detail::canonical_name(now.name) &&
           !difference_from_stored(type.state, now);
  });
}

/// Returns an empty image for a file that cannot be read, and leaves the error to the restore.
detail::Image image_if_readable(const std::filesystem::path& path) try {
  return detail::read_image(path);
} catch (const CheckpointError&) {
  return {};
}

}  // namespace

void Wiring::connect(std::span<const Wire> wires, std::byte* state) {
  for (const auto& [offset, recipient] : wires) {
    detail::Header held;
    std::memcpy(&held, state + offset, sizeof held);
    if (held.bits == 0) std::memcpy(state + offset, &recipient, sizeof recipient);
  }
}

Wiring::Wire Wiring::wire_for(const dynamic::Actor& actor, const RecipientField& field) {
  const std::string name = EmissionPort::name_for(actor.name(), field);
  if (!ports_.contains(name))
    ports_.emplace(name, EmissionPort::open(system_, queue_, actor.name(), field));
  return {field.offset, ports_.at(name)->recipient()};
}

template <class Visit>
void Wiring::for_each_port(const dynamic::Library& library, Visit visit) {
  for (const dynamic::Actor& actor : library.actors()) {
    for (const RecipientField& field : recipient_fields(actor)) {
      const auto port = ports_.find(EmissionPort::name_for(actor.name(), field));
      if (port != ports_.end()) visit(*port->second, field);
    }
  }
}

void Wiring::check(const dynamic::Library& library) {
  for_each_port(library, [](const EmissionPort& port, const RecipientField& field) {
    if (const auto change = port.difference_from(field)) {
      throw InvalidArgument{fmt::format("the emitted message {} has changed: {}",
                                        field.message->front().name, *change)};
    }
  });
}

void Wiring::follow(const dynamic::Library& library) {
  newest_ = &library;
  for_each_port(library,
                [](EmissionPort& port, const RecipientField& field) { port.follow(field); });
}

std::vector<std::byte> Wiring::initial_state(const dynamic::Actor& actor) {
  const dynamic::Bytes value = actor.state().default_value();
  if (value.empty()) throw InvalidArgument{actor.name() + " has no default constructor"};
  const std::lock_guard lock{mutex_};
  std::vector<Wire> wires;
  for (const RecipientField& field : recipient_fields(actor)) {
    if (enabled_ || ports_.contains(EmissionPort::name_for(actor.name(), field)))
      wires.push_back(wire_for(actor, field));
  }
  // The descriptor may be of the version that a reload is replacing just now.
  check(*newest_);
  follow(*newest_);
  std::vector<std::byte> state{value.begin(), value.end()};
  connect(wires, state.data());
  return state;
}

detail::KnownTypes Wiring::prepare_restore(const std::filesystem::path& path) {
  const std::lock_guard lock{mutex_};
  detail::KnownTypes known;
  std::optional<detail::Image> image;
  for (const dynamic::Actor& actor : newest_->actors()) {
    const detail::ActorType& type = detail::type_of(actor);
    known.types.push_back(&type);
    const std::vector<RecipientField> fields = recipient_fields(actor);
    if (!fields.empty() && !image) image = image_if_readable(path);
    if (fields.empty() || !has_states_of(*image, actor)) continue;

    std::vector<Wire> lacking;
    for (const RecipientField& field : fields) {
      const std::string name = EmissionPort::name_for(actor.name(), field);
      if (std::ranges::count(image->ports, name, &detail::StoredPort::name) != 0) {
        wire_for(actor, field);
      } else if (enabled_) {
        lacking.push_back(wire_for(actor, field));
      }
    }
    if (lacking.empty()) continue;
    known.conversions.push_back({&type, type.state,
                                 [lacking, size = type.size](const std::byte* from, std::byte* to) {
                                   std::memcpy(to, from, size);
                                   connect(lacking, to);
                                 },
                                 type.is_trivially_copyable, false});
  }
  return known;
}

void Wiring::reload(const dynamic::Library& next, const std::function<void()>& swap_code) {
  std::unique_lock lock{mutex_};
  const dynamic::Library& running = *newest_;
  check(next);
  // The new types also describe the old messages, so the ports take them before any new one comes.
  follow(next);
  lock.unlock();
  try {
    swap_code();
  } catch (...) {
    lock.lock();
    follow(running);
    throw;
  }
}

}  // namespace ringlet::cli
