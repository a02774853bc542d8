// The functions through which a scheduler runs the handlers of one actor type. They are all the
// code that depends on the type.
#pragma once

#include <ringlet/detail/dispatch/fold.hpp>
#include <ringlet/detail/dispatch/needs.hpp>

namespace ringlet::detail {

/// Whether the header names a handler that takes a team.
template <class A, class... Messages>
RINGLET_DETAIL_INLINE bool takes_team(Declared<A, Messages...> /*declared*/, Header header) {
  u32 selector = 0;
  return ((header.selector() == selector++ << 8 && HandlerOf<A, Messages>::takes_team) || ...);
}

template <class A, class... Messages>
constexpr bool has_team_handler(Declared<A, Messages...> /*declared*/) {
  return (HandlerOf<A, Messages>::takes_team || ...);
}

/// Whether every message and signal that the type reads is short, and so lies in the batch.
template <class A>
constexpr bool reads_only_short_messages() {
  constexpr Needs needs = needs_of<A>();
  // This covers a token, the padding after a key, and the parent before a new actor's state.
  constexpr u32 most = max_copied_bytes - token_bytes - max_message_alignment;
  constexpr u32 stamp = traits_of<A>().timeline ? sizeof(EventStamp) : 0;
  return !needs.bodies && needs.largest_message + stamp <= most &&
         (!needs.lifecycle || sizeof(A) <= most);
}

template <class A>
RINGLET_DETAIL_INLINE const u32* body_for(const Batch& batch, Cursor at, Header header) {
  return reads_only_short_messages<A>() ? body_at(batch.parts, at.slot)
                                        : batch.body(at.slot, header);
}

template <class A, class M>
RINGLET_DETAIL_INLINE bool fold_if_asked(const Node& node, Placement unit) {
  using Reply = typename HandlerOf<A, M>::Reply;
  if constexpr (has_own_reduction<Reply>() && !HandlerOf<A, M>::takes_promise) {
    const Header question = reinterpret_cast<const Reduction*>(unit.states)->question;
    if (question.message() != DeclarationOf<A>::template position_of<M>()) return false;
    const auto block = static_cast<u64>(unit.states - node.heap.start);
    fold_with_own<Reply>(node, Collector::at(node.self(), block), unit.position);
    return true;
  } else {
    return false;
  }
}

/// Runs a unit of a reduction that combines answers of this type's handlers; see `run_fold`.
template <class A, class... Messages>
RINGLET_DETAIL_INLINE u32 fold_as(Declared<A, Messages...> /*declared*/,
                                  [[maybe_unused]] const Node& node,
                                  [[maybe_unused]] Placement unit) {
  return (fold_if_asked<A, Messages>(node, unit) || ...) ? status_ok
                                                         : status_of(DeadLetterReason::no_receiver);
}

/// The TypeEntry for `Signal::run_events`. On the CPU, the general entry calls it.
template <class A>
RINGLET_DETAIL_INLINE Handled enter_events([[maybe_unused]] BlockPointer<Batch> batch,
                                           Cursor /*at*/, [[maybe_unused]] Header header,
                                           [[maybe_unused]] Placement to,
                                           [[maybe_unused]] GroupExtent group,
                                           [[maybe_unused]] BlockPointer<u32> tally) {
  Handled handled = Handled::with(status_ok, event_cursor);
  if constexpr (traits_of<A>().timeline) {
    handled.count = EventHandling<A>::run(*batch, {to, group, header, nullptr});
    fetch_add_in_block(*tally, handled.count);
  }
  return handled;
}

/// A TypeEntry. Every member of the thread group calls it. On a GPU, the entry for a single thread
/// leaves a message that takes a team unhandled, and returns which team it needs.
template <class A, class Members, u32 Entry = general_entry>
RINGLET_DETAIL_INLINE Handled enter_type(BlockPointer<Batch> pointer, Cursor at, Header header,
                                         Placement to, GroupExtent group, BlockPointer<u32> tally) {
  if constexpr (on_gpu && Members::size == 1) {
    if (takes_team(DeclarationOf<A>{},
                   Entry + 1 < tell_entries ? Header{}.with_message(Entry) : header)) {
      const u32 team = traits_of<A>().team == TeamSize::warp ? status_for_warp : status_for_block;
      return Handled::with(team, at);
    }
  }
  Batch& batch = *pointer;
  if constexpr (Entry == general_entry && !Members::parallel) {
    if (is_fold(header)) return Handled::with(fold_as(DeclarationOf<A>{}, batch.node, to), at);
  }
  if constexpr (!on_gpu && traits_of<A>().timeline) {
    if (is_signal(header, Signal::run_events))
      return enter_events<A>(pointer, at, header, to, group, tally);
  }
  Worker worker{batch, at};
  const u32* body = body_for<A>(batch, at, header);
  if constexpr (Entry != general_entry) {
    // `entry_for` has checked the message's form, so this makes it a constant, and the compiler
    // drops the code for all others. A published message is a tell behind a token.
    body = message_of(header, body);
    header = Header{header.receiver().bits | (header.bits & more_bit)}
                 .with_form(Form::tell)
                 .with_message(Entry + 1 < tell_entries ? Entry : header.message());
  }

  constexpr bool emulates_team = !on_gpu && Members::size > 1;
  alignas(16) std::byte on_stack[emulates_team ? thread_group_bytes<A>() : 1];
  std::byte* team_memory = emulates_team ? on_stack : team_memory_in<Members::size>(batch);
  HandlerCount handlers{*tally};
  const u32 status =
      handle_as<A, Entry>(Members{team_memory}, worker, {to, group, header, body}, handlers);
  const Word tell = worker.held_tell();
  Handled handled{{static_cast<u32>(tell.control), 0, 0, 0},
                  status,
                  handlers.count,
                  worker.at(),
                  worker.spent()};
  unpack(handled.tell + 1, 0, tell);
  return handled;
}

template <class A>
RINGLET_DETAIL_OUT_OF_LINE Handled enter_out_of_line(BlockPointer<Batch> batch, Cursor at,
                                                     Header header, Placement to, GroupExtent group,
                                                     BlockPointer<u32> tally) {
  return enter_type<A, SingleThread>(batch, at, header, to, group, tally);
}

/// A GPU's general entry. Most of what a timeline's type gets there are events that need only be
/// appended, and those should not pay for the registers that the rest must save.
template <class A>
RINGLET_DETAIL_INLINE Handled enter_general(BlockPointer<Batch> pointer, Cursor at, Header header,
                                            Placement to, GroupExtent group,
                                            BlockPointer<u32> tally) {
  if constexpr (traits_of<A>().timeline && !traits_of<A>().phases) {
    Batch& batch = *pointer;
    if (is_signal(header, Signal::event) &&
        EventHandling<A>::file_plainly(batch, at,
                                       {to, group, header, body_for<A>(batch, at, header)}))
      return Handled::with(status_ok, at);
    return enter_out_of_line<A>(pointer, at, header, to, group, tally);
  } else {
    return enter_type<A, SingleThread>(pointer, at, header, to, group, tally);
  }
}

/// The tell entry with that number. `entry_for` has checked the mode, so this makes it a constant.
template <class A, u32 Entry>
RINGLET_DETAIL_INLINE Handled enter_tells(BlockPointer<Batch> batch, Cursor at, Header header,
                                          Placement to, GroupExtent group,
                                          BlockPointer<u32> tally) {
  if constexpr (Entry < DeclarationOf<A>::message_count &&
                traits_of<A>().team != TeamSize::dedicated) {
    return enter_type<A, SingleThread, Entry>(batch, {at.slot, Mode::in_place}, header, to, group,
                                              tally);
  } else {
    return Handled::with(status_of(DeadLetterReason::no_receiver), at);
  }
}

/// The TypeEntry that a GPU's team calls. It compiles to nothing if no handler takes a team.
template <class A>
RINGLET_DETAIL_INLINE Handled enter_team(BlockPointer<Batch> batch, Cursor at, Header header,
                                         Placement to, GroupExtent group, BlockPointer<u32> tally) {
  if constexpr (has_team_handler(DeclarationOf<A>{})) {
    return enter_type<A, ThreadGroupOf<A>>(batch, at, header, to, group, tally);
  } else {
    return Handled::with(status_of(DeadLetterReason::no_receiver), at);
  }
}

}  // namespace ringlet::detail
