#include "bulk.hpp"

namespace ringlet::detail::python {
namespace {

constexpr u32 stamp_bytes = sizeof(u32) * EventStamp::wire_parts;

template <class T>
T value_at(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

const HostBulk& bulk_in(const void* source) { return *static_cast<const HostBulk*>(source); }

u32 event_bytes(std::size_t key_bytes, std::size_t message_bytes) {
  return stamp_bytes + static_cast<u32>(key_bytes + message_bytes + 3) / 4 * 4;
}

/// A group has fewer than 2^32 actors, so this needs no comparison of 64-bit numbers, which the
/// compiler could not vectorise.
template <class Index>
bool are_below(const std::byte* indices, std::size_t count, u32 limit) {
  u32 outside = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const u64 index = value_at<Index>(indices + i * sizeof(Index));
    outside |= static_cast<u32>(index >> 32) | u32{static_cast<u32>(index) >= limit};
  }
  return outside == 0;
}

}  // namespace

Header bucket_for(GroupId keyed, Bytes key) {
  if (key.size() == sizeof(u64)) return bucket_in(keyed, value_at<u64>(key.data()));
  return bucket_in(keyed, hash_of_key(value_at<TextKey>(key.data()), keyed.seed));
}

void write_event(std::vector<std::byte>& wire, const EventStamp& stamp, Bytes key, Bytes message) {
  wire.resize(event_bytes(key.size(), message.size()));
  const auto after_stamp = std::copy_n(bytes_of(stamp), stamp_bytes, wire.begin());
  std::ranges::copy(message, std::ranges::copy(key, after_stamp).out);
}

HostBulk::Column::Column(const Rows& rows)
    : data(reinterpret_cast<const std::byte*>(rows.data())),
      step(rows.stride(0)),
      bytes(static_cast<u32>(rows.shape(1))),
      count(rows.shape(0)) {}

HostBulk::HostBulk(const GroupTuple& to, u8 kind, const Rows& receivers, const Rows& messages,
                   u32 message_offset, u32 wire_bytes)
    : to_(group_of(to)),
      kind_(Kind{kind}),
      receivers_(receivers),
      messages_(messages),
      message_offset_(message_offset),
      wire_bytes_(wire_bytes) {
  check_receivers(receivers_.count, messages_.count);
}

// Indices are adjacent, and have 4 or 8 bytes.
bool HostBulk::is_in_range() const {
  if (kind_ != Kind::index) return true;
  return receivers_.bytes == sizeof(u32) ? are_below<u32>(receivers_.data, count(), to_.count)
                                         : are_below<u64>(receivers_.data, count(), to_.count);
}

Header HostBulk::header_at(std::size_t i) const {
  const std::byte* receiver = receivers_.at(i);
  if (kind_ == Kind::index) return to_.at(value_at<u32>(receiver));
  if (kind_ == Kind::key) return bucket_for(to_, {receiver, receivers_.bytes});
  return {value_at<u64>(receiver) | to_.first.bits};
}

template <class Index, u32 Size, Form MessageForm>
void HostBulk::write_indexed(const void* source, LaneRun run) {
  constexpr u32 words = words_for((MessageForm == Form::tell ? 0 : token_bytes) + Size);
  // The lane's stores are atomic, so the compiler would load anything but a copy again after each.
  const HostBulk own = bulk_in(source);
  const std::byte* index = own.receivers_.at(run.first);
  const std::byte* message = own.messages_.at(run.first);
  for (std::size_t i = run.first; i != run.first + run.count; ++i) {
    const Envelope<> sent{own.to_.at(value_at<u32>(index)).with_form(MessageForm),
                          run.tokens.first + i * run.tokens.step, message, Size};
    prefetch_after(&run.ring.slot(run.position));
    for (u32 word = 0; word < words; ++word) run.ring.write(run.position++, sent.word(word));
    index += sizeof(Index);
    message += own.messages_.step;
  }
}

void HostBulk::write_any(const void* source, LaneRun run) {
  const HostBulk& own = bulk_in(source);
  std::vector<std::byte> wire(own.wire_bytes_);
  for (std::size_t i = run.first; i != run.first + run.count; ++i) {
    const std::byte* message = own.messages_.at(i);
    if (own.kind_ == Kind::key) {
      std::copy_n(own.receivers_.at(i), own.key_bytes(), wire.data());
      std::copy_n(message, own.messages_.bytes, wire.data() + own.message_offset_);
      message = wire.data();
    }
    const Envelope<> sent{own.header_at(i).with_form(own.form_),
                          run.tokens.first + i * run.tokens.step, message, own.wire_bytes_};
    write_envelope(sent, run.ring, run.position);
    run.position += sent.words();
  }
}

void HostBulk::write_events(const void* source, LaneRun run) {
  const HostBulk& own = bulk_in(source);
  std::vector<std::byte> wire;
  for (std::size_t i = own.first_event_ + run.first, end = i + run.count; i != end; ++i) {
    const Header header = own.header_at(i);
    write_event(wire, own.entry_->stamp_for(header, own.ticks_[i]),
                {own.receivers_.at(i), own.key_bytes()},
                {own.messages_.at(i), own.messages_.bytes});
    const Envelope<> sent{signal_to(header, Signal::event), 0, wire.data(),
                          static_cast<u32>(wire.size())};
    write_envelope(sent, run.ring, run.position);
    run.position += sent.words();
  }
}

/// The loops for small messages are several times faster than `write_any`.
template <class Index>
auto HostBulk::indexed_writer() const {
  return [&]<u32... Size>(std::integer_sequence<u32, Size...> /*sizes*/) {
    auto* writer = &write_any;
    ((writer = wire_bytes_ != Size   ? writer
               : form_ == Form::tell ? &write_indexed<Index, Size, Form::tell>
                                     : &write_indexed<Index, Size, Form::ask>),
     ...);
    return writer;
  }
  (std::integer_sequence<u32, 0, 4, 8, 12, 16>{});
}

BulkSend HostBulk::as(Form form) {
  form_ = form;
  const bool has_one_group = kind_ != Kind::address || receivers_.step == 0;
  return {count(),
          wire_bytes_,
          count() == 0 || is_actor(header_at(0)),
          has_one_group,
          this,
          [](const void* source, std::size_t i) { return bulk_in(source).header_at(i); },
          [](const void* source, std::size_t i) { return bulk_in(source).messages_.at(i); },
          kind_ != Kind::index              ? &write_any
          : receivers_.bytes == sizeof(u32) ? indexed_writer<u32>()
                                            : indexed_writer<u64>()};
}

BulkSend HostBulk::as_events(const EventEntry& entry, const Tick* ticks, std::size_t first,
                             std::size_t count) {
  entry_ = &entry;
  ticks_ = ticks;
  first_event_ = first;
  const auto header_of = [](const void* source, std::size_t i) {
    const HostBulk& own = bulk_in(source);
    return signal_to(own.header_at(own.first_event_ + i), Signal::event);
  };
  return {count,   event_bytes(key_bytes(), messages_.bytes),
          true,    kind_ != Kind::address,
          this,    header_of,
          nullptr, &write_events};
}

void bind_bulk(nb::module_& module, SystemClass& system) {
  nb::class_<HostBulk>(module, "Bulk")
      .def(nb::init<const GroupTuple&, u8, const Rows&, const Rows&, u32, u32>(),
           nb::keep_alive<1, 4>(), nb::keep_alive<1, 5>())
      .def("is_in_range",
           [](HostBulk& self) { return waiting([&] { return self.is_in_range(); }); });
  system
      .def("tell_many",
           [](OwnedSystem& self, HostBulk& bulk) {
             waiting([&] { tell_many(self.lanes(), bulk.as(Form::tell)); });
           })
      .def("ask_many",
           [](OwnedSystem& self, HostBulk& bulk, u32 reply_size, std::optional<Seconds> timeout) {
             return PendingAsk{waiting([&] {
               return ask_many(self.lanes(), bulk.as(Form::ask), reply_size, duration_of(timeout));
             })};
           });
}

}  // namespace ringlet::detail::python
