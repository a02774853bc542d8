// Actors that number what they emit. sirens-version-1.checkpoint has their states.
#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

struct Wail {
  std::uint32_t number;
};
struct Sound {
  std::uint32_t times;
};
struct Words {
  std::string_view text;
  RINGLET_FIELDS(text);
};

struct Siren {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer};

  std::uint32_t count = 0;
  ringlet::Recipient<Wail> wails;
  ringlet::Recipient<Words> words;

  std::uint32_t on(ringlet::Context<Siren>& ctx, Sound sound) {
    for (std::uint32_t i = 0; i < sound.times; ++i) {
      ++count;
      if (wails) ctx.tell(wails, Wail{count});
    }
    return count;
  }
  void on(ringlet::Context<Siren>& ctx, const Words& said) const { ctx.tell(words, said); }
};
RINGLET_ACTOR(Siren, Sound, Words);

struct Bell {
  std::uint32_t count = 0;
  ringlet::Recipient<Wail> wails;

  void on(ringlet::Context<Bell>& ctx, Sound sound) {
    count += sound.times;
    if (wails) ctx.tell(wails, Wail{count});
  }
};
RINGLET_ACTOR(Bell, Sound);
