// The actor with which `ringlet doctor --peers` loads a link.
//
// Each tester sends numbered messages to one tester on the other node, and gets those of one other.
// It sends its next message whenever it gets one. A message's content follows from its number and
// its receiver, so the receiver can check both order and content.
#pragma once

#include <ringlet/ringlet.hpp>

#include "cli/actor_text.hpp"

// clang-format off
RINGLET_CLI_WITH_TEXT(link_tester_text,
struct RingletLinkTester {
  using Self = RingletLinkTester;
  struct Meet { ringlet::Group<Self> others; unsigned long_every; };
  struct Allow { unsigned total; };
  struct Start { unsigned window; };
  struct Short { unsigned number; unsigned content; };
  struct Long { unsigned number; unsigned content[10]; };

  ringlet::Ref<Self> partner;
  unsigned partner_index = 0;
  unsigned long_every = 0;
  unsigned total = 0;
  unsigned sent = 0;
  unsigned received = 0;
  unsigned out_of_order = 0;
  unsigned damaged = 0;

  static unsigned content_of(unsigned index, unsigned number, unsigned part) {
    const unsigned mixed = (index * 0x9E3779B1U + number * 16 + part) * 0x85EBCA6BU;
    return mixed ^ mixed >> 15;
  }

  void on(ringlet::Context<Self>& ctx, Meet meet) {
    partner_index = (ctx.index() * 0x2545F491U + 1) % meet.others.size();
    partner = meet.others[partner_index];
    long_every = meet.long_every;
  }
  void on(Allow allow) { total = allow.total; }
  void on(ringlet::Context<Self>& ctx, Start start) {
    for (unsigned i = 0; i < start.window; ++i) send_next(ctx);
  }
  void on(ringlet::Context<Self>& ctx, Short message) {
    take(ctx, message.number, message.content == content_of(ctx.index(), message.number, 0));
  }
  void on(ringlet::Context<Self>& ctx, const Long& message) {
    bool is_whole = true;
    for (unsigned part = 0; part < 10; ++part)
      is_whole &= message.content[part] == content_of(ctx.index(), message.number, part);
    take(ctx, message.number, is_whole);
  }

  void take(ringlet::Context<Self>& ctx, unsigned number, bool is_whole) {
    out_of_order += number != received++ ? 1 : 0;
    damaged += is_whole ? 0 : 1;
    send_next(ctx);
  }
  void send_next(ringlet::Context<Self>& ctx) {
    if (sent == total) return;
    const unsigned number = sent++;
    if ((number + partner_index) % long_every != 0)
      return ctx.tell(partner, Short{number, content_of(partner_index, number, 0)});
    Long message{number, {}};
    for (unsigned part = 0; part < 10; ++part)
      message.content[part] = content_of(partner_index, number, part);
    ctx.tell(partner, message);
  }
};
RINGLET_ACTOR(RingletLinkTester, RingletLinkTester::Meet, RingletLinkTester::Allow,
              RingletLinkTester::Start, RingletLinkTester::Short, RingletLinkTester::Long);
)
// clang-format on
