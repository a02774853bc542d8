// The private, untyped calls behind the templates of System, Timeline and Source, for a binding to
// another language.
#pragma once

#include <ringlet/system.hpp>

namespace ringlet::detail {

struct UntypedAccess {
  static LaneSet& lanes(System& system) { return system.lanes(); }

  static constexpr auto make_group = &System::make_group;
  static constexpr auto move_group = &System::move_group;
  static constexpr auto stop_group = &System::stop_group;
  static constexpr auto write_constants = &System::write_constants;
  static constexpr auto make_timeline = &System::make_timeline;
  static constexpr auto find_timeline = &System::find_timeline;
  static constexpr auto open_service = &System::open_service;
  static constexpr auto allocate_buffer = &System::allocate_buffer;
  static constexpr auto replicate_buffer = &System::replicate_buffer;
  static constexpr auto adopt_buffer = &System::adopt_buffer;
  static constexpr auto read_buffer = &System::read_buffer;
  static constexpr auto write_buffer = &System::write_buffer;
  static constexpr auto release_buffer = &System::release_buffer;
  static constexpr auto restore_types = &System::restore_types;
  static constexpr auto remember_bytes = &System::remember_bytes;
  static constexpr auto recall_bytes = &System::recall_bytes;

  // These take a Timeline or a Source.

  template <class Scheduler>
  static EventEntry enter(Scheduler& scheduler, Header receiver) {
    return scheduler.enter(receiver);
  }
  template <class Scheduler>
  static void note_late(Scheduler& scheduler, std::size_t events, Tick tick, Tick earliest) {
    scheduler.note_late(events, tick, earliest);
  }

  static Input& input(ringlet::Source& source) { return source.sender_.input(); }
};

}  // namespace ringlet::detail
