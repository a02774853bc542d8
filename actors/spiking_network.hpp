/// @file
/// A network of leaky integrate-and-fire neurons, one actor each, that steps without the host.
///
/// The arithmetic is in integers, so the order in which inputs arrive cannot change the result. See
/// [Spiking network](docs/examples-graphs.md#spiking-network).
#pragma once

#include <array>
#include <cstdint>
#include <ringlet/actor.hpp>

namespace ringlet::actors {

/// A connection from one neuron to another.
struct Synapse {
  std::uint32_t target;  ///< The index of the receiving neuron in its group.
  std::int32_t weight;   ///< What a spike adds to the target's potential. Negative inhibits.
};

/// Tells a listener that a neuron has fired.
struct Spike {
  std::uint32_t step;    ///< The step in which it fired.
  std::uint32_t neuron;  ///< The neuron's index in its group.
};

/// Tells a `Neuron` to compute one step.
struct StepNeuron {
  std::uint32_t step;  ///< The step's number.
};

/// Gives a `Neuron` input for the current step or the next.
struct Stimulus {
  std::uint32_t step;   ///< The step that the input counts towards.
  std::int32_t weight;  ///< What it adds to the potential.
};

/// An actor that simulates one neuron.
///
/// In each step the potential leaks, gains the bias and the step's stimuli, and stays at 0 or
/// above. At the threshold it returns to 0, and the neuron spikes: its targets feel that in the
/// next step.
class Neuron {
 public:
  /// The neurons form the phase that a `Pacemaker` waits for.
  static constexpr Traits traits{.phases = true};
  /// The potential at which a neuron spikes.
  static constexpr std::int32_t threshold = 1000;
  /// In each step, a neuron loses its potential divided by this.
  static constexpr std::int32_t leak_divisor = 8;

  /// Makes a neuron with no bias, no synapses and no listener.
  Neuron() = default;

  /// Makes a neuron whose potential is 0.
  /// @param bias What the potential gains in every step.
  /// @param synapses Its outgoing connections. One handler sends to them all, so keep them to
  ///   hundreds.
  /// @param listener Who gets each `Spike`. It may be null.
  Neuron(std::int32_t bias, Buffer<const Synapse> synapses, Recipient<Spike> listener)
      : synapses_(synapses), listener_(listener), bias_(bias) {}

  /// Adds a stimulus to its step's input.
  void on(Stimulus stimulus) { input_[stimulus.step % 2] += stimulus.weight; }

  /// Computes a step. If the neuron spikes, it tells the listener and stimulates its targets.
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

  /// The input for even and odd steps. They are apart because a stimulus for the next step may
  /// overtake the current step's StepNeuron.
  std::array<std::int32_t, 2> input_{};
};
RINGLET_ACTOR(Neuron, Stimulus, StepNeuron);

/// An actor that starts each step once the last step's stimuli have all arrived.
///
/// To set it going, tell it a `Quiet` with the neurons' phase.
struct Pacemaker {
  Group<Neuron> neurons;        ///< The neurons to step.
  std::uint32_t steps = 0;      ///< How many steps to run in all.
  std::uint32_t next_step = 0;  ///< The number of the step that starts next.

  /// Broadcasts the next step, if there is one, and waits for the phase again.
  void on(Context<Pacemaker>& ctx, Quiet quiet) {
    if (next_step == steps) return;
    ctx.broadcast(neurons, StepNeuron{next_step++});
    ctx.when_quiet(quiet.phase);
  }
};
RINGLET_ACTOR(Pacemaker, Quiet);

}  // namespace ringlet::actors
