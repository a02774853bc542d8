// A bulk send whose receivers and messages are arrays in the host's memory.
#pragma once

#include "bindings.hpp"

namespace ringlet::detail::python {

/// Each row is one value's bytes. Rows may lie any distance apart, and all in one place.
using Rows = nb::ndarray<const u8, nb::ndim<2>, nb::device::cpu>;

class HostBulk {
 public:
  /// What a row of receivers holds.
  enum class Kind : u8 { index, key, address };

  /// `to` has the message's bits too, and for addresses it has only those. Each message lies
  /// `message_offset` bytes into the `wire_bytes` that travel, behind any key.
  HostBulk(const GroupTuple& to, u8 kind, const Rows& receivers, const Rows& messages,
           u32 message_offset, u32 wire_bytes);

  std::size_t count() const { return receivers_.count; }
  /// Whether every index lies in the group. A negative one does not.
  bool is_in_range() const;
  Header header_at(std::size_t i) const;

  /// The results refer to this object, which can be in one send at a time.
  BulkSend as(Form form);
  /// Makes events of `count` of the messages, from `first` on.
  BulkSend as_events(const EventEntry& entry, const Tick* ticks, std::size_t first,
                     std::size_t count);

 private:
  struct Column {
    explicit Column(const Rows& rows);
    const std::byte* at(std::size_t i) const { return data + step * static_cast<std::int64_t>(i); }

    const std::byte* data;
    std::int64_t step;
    u32 bytes;
    std::size_t count;
  };

  template <class Index, u32 Size, Form MessageForm>
  static void write_indexed(const void* source, LaneRun run);
  static void write_any(const void* source, LaneRun run);
  static void write_events(const void* source, LaneRun run);
  template <class Index>
  auto indexed_writer() const;

  u32 key_bytes() const { return kind_ == Kind::key ? receivers_.bytes : 0; }

  GroupId to_;
  Kind kind_;
  Column receivers_;
  Column messages_;
  u32 message_offset_;
  u32 wire_bytes_;
  Form form_ = Form::tell;
  const EventEntry* entry_ = nullptr;
  const Tick* ticks_ = nullptr;
  std::size_t first_event_ = 0;
};

/// The key is a `u64` or a TextKey.
Header bucket_for(GroupId keyed, Bytes key);

/// Lays out an event as WireEvent does.
void write_event(std::vector<std::byte>& wire, const EventStamp& stamp, Bytes key, Bytes message);

}  // namespace ringlet::detail::python
