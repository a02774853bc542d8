// Runs a random network of neurons, and compares its spikes with those of a sequential loop.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <ringlet/actors/spiking_network.hpp>
#include <ringlet/ringlet.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "../common/command_line.hpp"

namespace {

using ringlet::actors::Neuron;
using ringlet::actors::Pacemaker;
using ringlet::actors::Spike;
using ringlet::actors::Synapse;

/// For each step, the neurons that spiked, in rising order.
using SpikeTrain = std::vector<std::vector<std::uint32_t>>;

constexpr const char* usage =
    "usage: spiking-network\n"
    "\n"
    "Steps a random network of neurons, and checks every spike against a sequential run.\n";

constexpr std::uint32_t neuron_count = 20'000;
constexpr std::uint32_t synapses_per_neuron = 16;
constexpr std::uint32_t steps = 300;

struct Network {
  std::vector<std::int32_t> biases;
  std::vector<Synapse> synapses;  ///< The first neuron's, then the second's, and so on.
};

/// A few driven neurons spike by their bias alone, so the network never falls silent. The others
/// spike only through their synapses, and inhibition keeps them from running away.
Network random_network() {
  constexpr std::uint32_t driven_every = 47;
  constexpr std::uint32_t inhibitory_every = 5;
  constexpr std::int32_t inhibition = -5;
  // Below this bias, the leak keeps a neuron that has no input from the threshold.
  constexpr std::int32_t critical_bias = Neuron::threshold / Neuron::leak_divisor;
  std::uniform_int_distribution<std::int32_t> driven_bias{critical_bias, Neuron::threshold * 5 / 4};
  std::uniform_int_distribution<std::int32_t> quiet_bias{critical_bias / 2, critical_bias - 1};
  std::uniform_int_distribution<std::int32_t> strength{1, Neuron::threshold / 4};
  std::uniform_int_distribution<std::uint32_t> target{0, neuron_count - 1};
  std::mt19937 random;

  Network network;
  for (std::uint32_t neuron = 0; neuron < neuron_count; ++neuron) {
    network.biases.push_back(neuron % driven_every == 0 ? driven_bias(random) : quiet_bias(random));
    const std::int32_t gain = neuron % inhibitory_every == 0 ? inhibition : 1;
    for (std::uint32_t i = 0; i < synapses_per_neuron; ++i) {
      network.synapses.push_back({target(random), gain * strength(random)});
    }
  }
  return network;
}

SpikeTrain run_sequentially(const Network& network) {
  SpikeTrain train(steps);
  std::vector<std::int32_t> potentials(neuron_count);
  std::vector<std::int32_t> inputs(neuron_count);
  for (auto& spiked : train) {
    for (std::uint32_t neuron = 0; neuron < neuron_count; ++neuron) {
      std::int32_t& potential = potentials[neuron];
      potential -= potential / Neuron::leak_divisor;
      potential = std::max(potential + network.biases[neuron] + inputs[neuron], 0);
      if (potential >= Neuron::threshold) spiked.push_back(neuron);
    }
    inputs.assign(neuron_count, 0);
    for (const std::size_t neuron : spiked) {
      potentials[neuron] = 0;
      for (const Synapse synapse :
           std::span{network.synapses}.subspan(neuron * synapses_per_neuron, synapses_per_neuron)) {
        inputs[synapse.target] += synapse.weight;
      }
    }
  }
  return train;
}

SpikeTrain run_as_actors(const Network& network) {
  ringlet::System system;
  ringlet::Inbox<Spike> spikes{system};
  const ringlet::Buffer<const Synapse> synapses = system.replicate(network.synapses);
  std::vector<Neuron> states;
  for (std::size_t neuron = 0; neuron < neuron_count; ++neuron) {
    states.emplace_back(network.biases[neuron],
                        synapses.slice(neuron * synapses_per_neuron, synapses_per_neuron),
                        spikes.recipient());
  }
  const auto neurons = system.spawn<Neuron>(states);
  const auto pacemaker = system.spawn<Pacemaker>(1, {.neurons = neurons, .steps = steps})[0];
  const ringlet::Phase phase = system.phase(neurons);

  const auto start = std::chrono::steady_clock::now();
  system.tell(pacemaker, ringlet::Quiet{phase});
  system.wait_idle();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  if (system.dead_letters().total() != 0) throw std::runtime_error{"there were dead letters"};
  std::printf("%u neurons, %u steps, in %.3f s on %s\n", neuron_count, steps, elapsed.count(),
              system.device_name().c_str());

  SpikeTrain train(steps);
  while (const auto spike = spikes.try_receive()) train.at(spike->step).push_back(spike->neuron);
  for (auto& spiked : train) std::sort(spiked.begin(), spiked.end());
  return train;
}

void check(const SpikeTrain& train, const SpikeTrain& expected) {
  std::size_t total = 0;
  std::size_t fewest = neuron_count;
  std::size_t most = 0;
  for (std::uint32_t step = 0; step < steps; ++step) {
    if (train[step] != expected[step]) {
      throw std::runtime_error{"step " + std::to_string(step) + " differs from the sequential run"};
    }
    if (train[step].empty()) throw std::runtime_error{"no spike in step " + std::to_string(step)};
    total += train[step].size();
    fewest = std::min(fewest, train[step].size());
    most = std::max(most, train[step].size());
  }
  std::printf("%zu spikes, %zu to %zu in each step: equal to the sequential run\n", total, fewest,
              most);
}

}  // namespace

int main(int argc, char** argv) {
  return example::execute({"spiking-network", usage}, argc, argv, [](const example::Arguments&) {
    const Network network = random_network();
    check(run_as_actors(network), run_sequentially(network));
  });
}
