#include "runtime/checkpoint/message_loader.hpp"

#include <ringlet/detail/dispatch/life_events.hpp>
#include <unordered_map>

#include "runtime/checkpoint/topic_tree.hpp"
#include "runtime/checkpoint/wire_forms.hpp"

namespace ringlet::detail {
namespace {

class MessageLoader {
 public:
  MessageLoader(const Image& image, std::span<const TypeMatch> types,
                std::span<const Collector> reductions, QueueDraft& queues)
      : image_(image), index_(image), types_(types), reductions_(reductions), queues_(queues) {
    for (const StoredTimer& timer : image.timers) {
      if (timer.is_request != 0)
        askers_[TimerToken::of(timer.number, image.timer_serials[timer.number]).bits] = timer.owner;
    }
  }

  void load() {
    for (const StoredPhase& phase : image_.phases) {
      if (phase.listener != 0)
        add({.kind = MessageKind::await_quiet, .to = phase.address, .other = phase.listener});
    }
    if (!image_.topics.empty()) {
      for_each_message(image_.messages.bytes, [&](const StoredMessage& each) { find_part(each); });
    }
    for_each_message(image_.messages.bytes, [&](const StoredMessage& each) { add(each); });
  }

 private:
  /// Maps a range of a topic's subscriber list to the part that has exactly those subscribers below
  /// it. If some stored range has no such part, every partial publication of the topic is sent to
  /// its subscribers one by one, which keeps their order.
  struct TopicParts {
    std::map<std::pair<u32, u32>, u32> by_range;
    bool has_all = true;
  };

  const TypeMatch* match_for(Header to) const {
    const StoredGroup* group = index_.group_of(to);
    return group != nullptr ? &types_[group->type] : nullptr;
  }

  void find_part(const StoredMessage& message) {
    if (message.kind != MessageKind::partial_publication) return;
    const std::size_t number = index_.topic_of({message.to}).value();
    const StoredTopic& topic = image_.topics[number];
    const auto [found, fresh] = topics_.try_emplace(number);
    TopicParts& parts = found->second;
    if (fresh) {
      std::vector<u64> listed;
      std::map<u32, Span> ranges;
      TopicTree::of(topic).list(0, listed, &ranges);
      // Where parts share a range, the deepest has the highest number, and so is the one that
      // stays.
      for (const auto& [part, range] : ranges) parts.by_range[{range.first, range.end}] = part;
      parts.has_all = listed == topic.subscribers;
    }
    parts.has_all = parts.has_all && parts.by_range.contains({message.number, message.end});
  }

  void add(const StoredMessage& message) {
    const Header to{message.to};
    switch (message.kind) {
      case MessageKind::tell:
        return add_value(message, to.with_form(Form::tell), 0);
      case MessageKind::request:
        return add_value(message, to.with_form(Form::ask), message.other);
      case MessageKind::publication:
        return add_value(message,
                         to.with_form(to.group() == host_group ? Form::tell : Form::published),
                         message.other);
      case MessageKind::answer:
        return add_answer(message);
      case MessageKind::partial_publication:
        return add_partial(message);
      case MessageKind::question:
        return add_question(message);
      case MessageKind::event:
        return add_event(message);
      default:
        return add_signal(message);
    }
  }

  void add_answer(const StoredMessage& message) {
    const auto asker = askers_.find(message.other);
    const Header to{(asker != askers_.end() ? asker->second & ~packed_bit : 0) |
                    (message.to & packed_bit)};
    add_value(message, to.with_form(Form::timed),
              TimerToken{message.other}.with_status(message.number).bits);
  }

  void add_question(const StoredMessage& message) {
    if (const TypeMatch* match = match_for({message.to})) match->check_pending({message.to});
    wire_.clear();
    append(message.bytes.first(message.bytes.size() - sizeof(QuestionTrailer)));
    append(wire_bytes(QuestionTrailer::of(image_.reductions[message.other].kind(),
                                          reductions_[message.other].bits)));
    post(message, {message.to}, 0, {});
  }

  void add_event(const StoredMessage& message) {
    const Header to{message.to};
    wire_.clear();
    append(message.bytes);
    const EventStamp stamp = stamp_in(reinterpret_cast<const u32*>(wire_.data()));
    if (const TypeMatch* match = match_for(to); match != nullptr && !stamp.is_start())
      match->check_pending(to.with_message(stamp.message));
    post(message, signal_to(to, Signal::event), 0, {});
  }

  void add_partial(const StoredMessage& message) {
    const Header root{message.to};
    const std::size_t number = index_.topic_of(root).value();
    const TopicParts& parts = topics_.at(number);
    if (parts.has_all) {
      const u32 part = parts.by_range.at({message.number, message.end});
      return add({.to = root.with_index(root.index() + part).bits, .bytes = message.bytes});
    }
    for (u32 i = message.number; i < message.end; ++i) {
      add({MessageKind::publication,
           image_.topics[number].subscribers[i],
           message.bytes,
           {},
           root.receiver().bits});
    }
  }

  void add_value(const StoredMessage& message, Header header, u64 token) {
    if (const TypeMatch* match = match_for(header)) match->check_pending(header);
    wire_.clear();
    if (!header.packed()) {
      append(message.key);
      wire_.resize(offset_after_key(image_, index_, header, message.key.size()));
      append(message.bytes);
      return post(message, header, token, {});
    }
    const bool is_long = message.bytes.size() > max_inline_bytes;
    append(
        wire_bytes(PackedHead::at(static_cast<u32>(message.bytes.size()), BodyRoute::in_slots, 0)));
    append(message.key);
    if (!is_long) append(message.bytes);
    post(message, header, token, is_long ? message.bytes : Bytes{});
  }

  void add_signal(const StoredMessage& message) {
    const Header to{message.to};
    wire_.clear();
    if (!message.is_broadcast()) append(wire_bytes(message.other));
    append(message.key);
    if (message.kind == MessageKind::escalation) {
      append(wire_bytes(message.number));
      wire_.resize(offsetof(Escalation, failure));
      append(message.bytes);
    } else if (const TypeMatch* match = match_for(to); match != nullptr && !message.bytes.empty()) {
      wire_.resize(offset_in_birth(match->type().state.alignment));
      append(match->spawn_state(message.bytes).bytes);
    }
    post(message, signal_to(to, signal_for(message)), 0, {});
  }

  void append(Bytes bytes) { wire_.insert(wire_.end(), bytes.begin(), bytes.end()); }

  void post(const StoredMessage& message, Header header, u64 token, Bytes body) {
    const u32 token_size = message.is_broadcast() || header.has_token() ? token_bytes : 0;
    if (words_for(static_cast<u32>(wire_.size()) + token_size) > max_message_words)
      throw CheckpointError{"its checksum holds, but the size of a message is wrong"};
    if (!message.is_broadcast()) return queues_.add({header.bits, token, 0, 0, {wire_}, {body}});
    header.bits =
        (header.bits & ~question_bit) | (message.kind == MessageKind::question ? question_bit : 0);
    queues_.add({header.with_form(Form::broadcast).bits,
                 message.end,
                 static_cast<u32>(std::countr_zero(message.run)),
                 message.stride / message.run,
                 {wire_},
                 {}});
  }

  const Image& image_;
  ImageIndex index_;
  std::span<const TypeMatch> types_;
  std::span<const Collector> reductions_;
  QueueDraft& queues_;
  std::unordered_map<u64, u64> askers_;  ///< The actor that made each request, by its token.
  std::map<std::size_t, TopicParts> topics_;
  std::vector<std::byte> wire_;
};

}  // namespace

void load_messages(const Image& image, std::span<const TypeMatch> types,
                   std::span<const Collector> reductions, QueueDraft& queues) {
  MessageLoader{image, types, reductions, queues}.load();
}

}  // namespace ringlet::detail
