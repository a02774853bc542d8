// The inbox that `ringlet run` gives to one Recipient field of one actor type.
#pragma once

#include "cli/emission_queue.hpp"
#include "cli/recipient_fields.hpp"
#include "mailbox/receive/port_parts.hpp"

namespace ringlet::cli {

/// To actors and to checkpoints, it is a named inbox. Unlike an Inbox, it shares one queue with the
/// other fields, so that one thread can wait for them all.
class EmissionPort final : public detail::Port {
 public:
  /// The port's name, which gives it the same address in every run. Checkpoints hold it.
  static std::string name_for(const std::string& actor, const RecipientField& field);

  /// Opens the port for as long as the system lasts. The queue must outlive the system.
  static std::shared_ptr<EmissionPort> open(System& system, EmissionQueue& queue,
                                            const std::string& actor, const RecipientField& field);

  /// What the field must hold to send here.
  detail::Header recipient() const;

  /// Returns the line of JSON for a message.
  std::string line_for(detail::Bytes message) const;

  /// Says why the messages of that version of the field would be misread, if they would.
  std::optional<std::string> difference_from(const RecipientField& field) const;
  /// Prints by that version of the field from now on. No checkpoint may be under way.
  void follow(const RecipientField& field);

  void deliver(const std::byte* messages, std::size_t count) override;
  void deliver(detail::Bytes message, detail::u64 promise) override;
  bool offer(detail::Bytes message, detail::u64 promise) override;
  std::string describe_full() const override { return describe() + " is full"; }
  std::size_t waiting() const override { return queue_.cut(*this, packed_).unread; }
  detail::PortCut cut() override { return queue_.cut(*this, packed_); }
  void resume(const detail::PortCut& cut) override;

 private:
  /// What the port's signature points to. It is made before the port, and never moves.
  struct Described {
    detail::TypeDescription message;
    const detail::TypeDescription* loaded = &message;
  };

  EmissionPort(detail::PortParts parts, EmissionQueue& queue, const std::string& actor,
               const RecipientField& field, std::unique_ptr<Described> described);

  detail::PortParts parts_;
  EmissionQueue& queue_;
  std::string line_start_;
  bool packed_;
  bool wants_answer_;
  std::size_t most_bytes_;  ///< Past this size of the queue, a message is a loss.
  std::unique_ptr<Described> described_;
  /// The message's nodes for the printer's thread. They are in a library, which is never unloaded.
  std::atomic<const std::vector<detail::TypeNode>*> nodes_ = nullptr;
};

}  // namespace ringlet::cli
