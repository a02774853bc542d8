// Actors that emit messages through the Recipient fields of their states.
#pragma once

#include <array>
#include <cstdint>
#include <ringlet/actor.hpp>

namespace plant {

enum class Level { warm, hot };
struct Alarm {
  std::uint32_t number;
  Level level;
};
struct Note {
  std::string_view text;
  std::optional<Level> level;
  RINGLET_FIELDS(text, level);
};
struct Beat {};
struct Panel;
struct Signed {
  ringlet::Ref<Panel> by;
  int number;
};
struct Undefined;

struct Lamp {
  int watts = 60;
  ringlet::Recipient<Beat> beats;
};
struct Light {
  int row;
  int column;
};
struct Sign {};
struct Consult {
  bool wants_answer;
};
struct Outcome {
  ringlet::Text<59> text;
};

struct Panel {
  static constexpr ringlet::Traits traits{.timers = true};

  std::array<Lamp, 3> lamps[2];
  ringlet::Recipient<Note> notes;
  ringlet::Recipient<Signed> signatures;
  ringlet::Recipient<Alarm, int> oracle;
  ringlet::Recipient<Outcome> outcomes;
  ringlet::Recipient<Undefined> unusable;

  int on(ringlet::Context<Panel>& ctx, Light light) const {
    const Lamp& lamp = lamps[light.row][static_cast<std::size_t>(light.column)];
    ctx.tell(lamp.beats, Beat{});
    return lamp.watts;
  }
  void on(ringlet::Context<Panel>& ctx, const Note& note) const { ctx.tell(notes, note); }
  void on(ringlet::Context<Panel>& ctx, Sign /*sign*/) const {
    ctx.tell(signatures, Signed{ctx.self(), 4});
  }
  void on(ringlet::Context<Panel>& ctx, Consult consult) const {
    if (consult.wants_answer) {
      ctx.ask(oracle, Alarm{1, Level::warm}, ringlet::forever);
    } else {
      ctx.ask(outcomes, Outcome{"asked"}, ringlet::forever);
    }
  }
  void on(ringlet::Context<Panel>& ctx, const ringlet::Answer<int>& answer) const {
    ctx.tell(outcomes, Outcome{answer.failure.text});
  }
  void on(ringlet::Context<Panel>& ctx, const ringlet::Answer<void>& answer) const {
    if (answer) ctx.tell(outcomes, Outcome{"acknowledged"});
  }
};
RINGLET_ACTOR(Panel, Light, Note, Sign, Consult, ringlet::Answer<int>, ringlet::Answer<void>);

}  // namespace plant
