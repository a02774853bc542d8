#include "runtime/checkpoint/message_saver.hpp"

#include <ringlet/detail/dispatch/system_actors.hpp>

#include "runtime/checkpoint/wire_forms.hpp"

namespace ringlet::detail {
namespace {

/// Like `subspan`, but clamped to the bytes that exist.
Bytes part_of(Bytes bytes, std::size_t offset, std::size_t size = SIZE_MAX) {
  const Bytes rest = bytes.subspan(std::min(offset, bytes.size()));
  return rest.first(std::min(size, rest.size()));
}

template <class T>
T value_at(Bytes bytes, std::size_t offset = 0) {
  T value{};
  std::ranges::copy(part_of(bytes, offset, sizeof value), writable_bytes_of(value));
  return value;
}

/// Returns a packed message's MessagePack. That is `body` if it is long, and otherwise follows a
/// PackedHead and `skipped` other bytes in `wire`.
Bytes packed_in(Bytes wire, std::size_t skipped, const Blob& body) {
  if (!body.bytes.empty()) return body.bytes;
  return part_of(wire, sizeof(PackedHead) + skipped, value_at<PackedHead>(wire).size);
}

/// Whether the message is for a flush, a host's ask or the log, none of which outlives the process.
bool ends_with_the_process(Header header) {
  return header.group() == flush_group ||
         (header.group() == host_group && header.index() <= log_port);
}

}  // namespace

void MessageSaver::add(const QueuedMessage& message) {
  const Header header{message.header};
  if (ends_with_the_process(header)) return;
  StoredMessage stored{.to = header.with_form(Form::continuation).bits};
  if (header.form() == Form::broadcast) {
    stored.end = static_cast<u32>(message.token);
    stored.run = 1U << message.run_shift;
    stored.stride = stored.run * message.shards;
    stored.to &= ~question_bit;
    // Any other question is the host's, and becomes a plain broadcast, as its asks become tells.
    if (const u64 reduction = message.token >> 32; header.is_question() && reduction != 0) {
      stored.kind = MessageKind::question;
      stored.other = reduction - 1;
    }
  }
  if (header.signal()) {
    if (read_signal(message, stored)) keep(stored);
    return;
  }
  if (header.form() == Form::timed) {
    const TimerToken token{message.token};
    if (token.status() == status_due) return;
    stored = {.kind = MessageKind::answer,
              .to = header.bits & packed_bit,
              .other = TimerToken::of(token.record(), token.serial()).bits,
              .number = token.status()};
  } else if (header.form() == Form::published) {
    stored.kind = MessageKind::publication;
    stored.other = message.token;
  } else if (header.form() == Form::ask && is_request(message.token)) {
    stored.kind = MessageKind::request;
    stored.other = message.token;
  }
  read_value(message, stored);
  keep(stored);
}

void MessageSaver::read_value(const QueuedMessage& message, StoredMessage& stored) const {
  const Header to{stored.to};
  const Bytes wire = message.bytes.bytes;
  const std::size_t key_size = stored.is_broadcast() ? 0 : index_.key_size_for(to);
  stored.key = part_of(wire, to.packed() ? sizeof(PackedHead) : 0, key_size);
  stored.bytes = to.packed() ? packed_in(wire, key_size, message.body)
                             : part_of(wire, offset_after_key(image_, index_, to, key_size));
}

bool MessageSaver::read_signal(const QueuedMessage& message, StoredMessage& stored) const {
  const Header header{message.header};
  const Bytes wire = message.bytes.bytes;
  const Signal signal = signal_of(header);
  stored.to = header.receiver().bits;
  if (signal == Signal::answer) {
    const std::size_t start = header.packed() ? sizeof(PackedHead) : 0;
    const auto answer = value_at<HostAnswer>(wire, start);
    const Bytes value = part_of(wire, start + sizeof answer, answer.size);
    stored = {.kind = MessageKind::answer,
              .to = header.bits & packed_bit,
              .bytes = header.packed() ? packed_in(value, 0, message.body) : value,
              .other = answer.request,
              .number = answer.status};
    return true;
  }
  if (signal == Signal::watermark) {
    const auto mark = value_at<Watermark>(wire);
    for (StoredTimeline& timeline : image_.timelines) {
      if (timeline.address != mark.timeline.bits || mark.kind != Watermark::Kind::advance) continue;
      u64& watermark = timeline.sources.at(mark.number).watermark;
      watermark = std::max(watermark, mark.tick);
    }
  }
  const std::optional<MessageKind> kind = kind_of_signal(signal);
  if (!kind) return false;
  stored.kind = *kind;
  if (signal == Signal::event) stored.bytes = wire;
  if (stored.is_broadcast() || signal == Signal::event) return true;
  stored.other = value_at<u64>(wire);
  stored.key = part_of(wire, sizeof(Header), index_.key_size_for(header));
  if (signal == Signal::escalate) {
    stored.number = value_at<ActorLocation>(wire).index;
    stored.bytes = part_of(wire, offsetof(Escalation, failure), sizeof(Failure));
  } else if (signal == Signal::create || signal == Signal::spawn) {
    if (const StoredGroup* pool = index_.group_of(header)) {
      const TypeDescription& state = image_.types[pool->type].state;
      stored.bytes = part_of(wire, offset_in_birth(state.alignment), state.size);
    }
  }
  // Two kinds of monitor signal are left out. A restore makes each topic monitor its subscribers
  // again, and probes find the watchers that have ended.
  const Header other{stored.other};
  return (signal != Signal::monitor && signal != Signal::demonitor) ||
         !other.has(signal_bit | every_monitor_bit);
}

void MessageSaver::keep(const StoredMessage& stored) {
  const Header to{stored.to};
  const std::optional<std::size_t> topic = index_.topic_of(to);
  const u32 part = topic ? to.index() - Header{image_.topics[*topic].address}.index() : 0;
  if (part == 0 || part >= max_topic_parts) return append_message(saved_, stored);
  topics_[*topic][part].push_back(
      {stored.kind, to.packed(), stored.other, {stored.bytes.begin(), stored.bytes.end()}});
}

void MessageSaver::finish() {
  for (std::size_t i = 0; i < image_.topics.size(); ++i)
    finish_topic(image_.topics[i], trees_[i], topics_[i]);
  image_.messages = Blob::of(std::move(saved_));
}

// A publication that is partway down the tree is normally stored once, with its range of the final
// list of subscribers. If a subscribe or an unsubscribe is on its way down too, its receivers may
// be no such range, so it is stored once for each receiver.
void MessageSaver::finish_topic(StoredTopic& topic, TopicTree& tree, const TopicBacklog& backlog) {
  const bool changing = std::ranges::any_of(backlog, [](const auto& part) {
    return std::ranges::any_of(
        part.second, [](const WithinTopic& each) { return each.kind != MessageKind::tell; });
  });
  std::map<u32, Span> ranges;
  std::vector<u64> listed;
  tree.list(0, listed, &ranges);
  for (const auto& [part, messages] : backlog) {
    for (const WithinTopic& message : messages) {
      if (message.kind == MessageKind::subscribe) {
        tree.add(part, message.subscriber);
      } else if (message.kind != MessageKind::tell) {
        tree.remove(message.subscriber);
      } else if (changing) {
        std::vector<u64> receivers;
        tree.list(part, receivers);
        for (const u64 receiver : receivers)
          append_message(saved_,
                         {MessageKind::publication, receiver, message.bytes, {}, topic.address});
      } else if (const auto range = ranges.find(part); range != ranges.end()) {
        append_message(saved_, {.kind = MessageKind::partial_publication,
                                .to = topic.address | (message.packed ? packed_bit : 0),
                                .bytes = message.bytes,
                                .number = range->second.first,
                                .end = range->second.end});
      }
    }
  }
  topic.subscribers.clear();
  tree.list(0, topic.subscribers);
  for (const u64 subscriber : topic.subscribers) topic.parts.push_back(tree.part_of(subscriber));
}

}  // namespace ringlet::detail
