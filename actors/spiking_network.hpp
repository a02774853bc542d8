// A network of leaky integrate-and-fire neurons, one actor each, that steps itself. The arithmetic
// is in integers, so the order in which inputs arrive cannot change the result.
#pragma once

#include <array>
#include <cstdint>
#include <ringlet/actor.hpp>

namespace ringlet::actors {

struct Synapse {
  std::uint32_t target;  ///< An index in the group of neurons.
  std::int32_t weight;   ///< Negative where it inhibits.
};

struct Spike {
  std::uint32_t step;
  std::uint32_t neuron;
};

struct StepNeuron {
  std::uint32_t step;
};

/// Input that counts towards `step`.
struct Stimulus {
  std::uint32_t step;
  std::int32_t weight;
};

/// In each step the potential leaks, gains the bias and the step's stimuli, and stays at 0 or
/// above. At the threshold it returns to 0, and the neuron spikes: its targets feel that in the
/// next step.
class Neuron {
 public:
  static constexpr Traits traits{.phases = true};
  static constexpr std::int32_t threshold = 1000;
  static constexpr std::int32_t leak_divisor = 8;

  Neuron() = default;
  /// One handler sends to all of `synapses`, so keep them to hundreds. `listener` may be null.
  Neuron(std::int32_t bias, Buffer<const Synapse> synapses, Recipient<Spike> listener)
      : synapses_(synapses), listener_(listener), bias_(bias) {}

  void on(Stimulus stimulus) { input_[stimulus.step % 2] += stimulus.weight; }

  void on(Context<Neuron>& ctx, StepNeuron now) {
    std::int32_t& input = input_[now.step % 2];
    potential_ += bias_ + input - potential_ / leak_divisor;
    input = 0;
    if (potential_ < 0) potential_ = 0;
    if (potential_ < threshold) return;
    potential_ = 0;
    if (listener_) ctx.tell(listener_, Spike{now.step, ctx.index()});
    for (const Synapse synapse : ctx.view(synapses_)) {
      ctx.tell(ctx.group()[synapse.target], Stimulus{now.step + 1, synapse.weight});
    }
  }

 private:
  Buffer<const Synapse> synapses_;
  Recipient<Spike> listener_;
  std::int32_t bias_ = 0;
  std::int32_t potential_ = 0;
  /// For even and odd steps, because a stimulus for the next step may overtake this StepNeuron.
  std::array<std::int32_t, 2> input_{};
};
RINGLET_ACTOR(Neuron, Stimulus, StepNeuron);

/// Starts each step once the last one's stimuli have all arrived. To set it going, tell it a Quiet
/// with the neurons' phase.
struct Pacemaker {
  Group<Neuron> neurons;
  std::uint32_t steps = 0;
  std::uint32_t next_step = 0;

  void on(Context<Pacemaker>& ctx, Quiet quiet) {
    if (next_step == steps) return;
    ctx.broadcast(neurons, StepNeuron{next_step++});
    ctx.when_quiet(quiet.phase);
  }
};
RINGLET_ACTOR(Pacemaker, Quiet);

}  // namespace ringlet::actors
