#pragma once

#include <memory>

namespace ringlet::detail {

class Mailbox;

/// The Mailbox as its own parts see it. They can keep it alive and pass it on, but cannot look
/// inside, since they do not include its header.
class MailboxRef {
 public:
  /// Both arguments are the same object.
  MailboxRef(Mailbox& mailbox, std::enable_shared_from_this<Mailbox>& base)
      : mailbox_(mailbox), base_(base) {}

  Mailbox& get() const { return mailbox_; }

  /// Gives a pointer that keeps the mailbox alive. It must not be called during construction.
  std::shared_ptr<Mailbox> share() const { return base_.shared_from_this(); }

  /// Gives a pointer to one of the mailbox's parts that keeps the whole mailbox alive.
  template <class Part>
  std::shared_ptr<Part> share(Part& part) const {
    return {share(), &part};
  }

 private:
  Mailbox& mailbox_;
  std::enable_shared_from_this<Mailbox>& base_;
};

}  // namespace ringlet::detail
