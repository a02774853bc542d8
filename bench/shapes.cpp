// The load of `random` with mixed handlers, wide messages, supervision, checks or skewed receivers.
#include "children.hpp"
#include "relays.hpp"
#include "rows.hpp"
#include "shaped_relays.hpp"

namespace bench {
namespace {

/// Has each of the relays start a token, and returns G messages a second.
template <class Token, class A>
double rate_with(ringlet::System& system, ringlet::Group<A> relays) {
  const auto start = [&](std::uint32_t hops) {
    Token token{};
    token.hops_left = hops;
    system.broadcast(relays, token);
  };
  return relay_rate(system, relays, actor_count, start, 20) / 1e9;
}

double zipf_rate(ringlet::System& system) {
  const auto relays = system.spawn<ZipfRelay>(actor_count);
  const double rate = rate_with<Step<0>>(system, relays);
  const double hottest = system.states(relays)[ZipfRelay::index_of(1)].visits;
  const double share = hottest / static_cast<double>(visits_to(system, relays));
  require(std::abs(share * ZipfRelay::harmonic_sum - 1) < 0.1, "the hottest actor's share");
  return rate;
}

}  // namespace

std::vector<Row> measure_shapes() {
  static_assert(sizeof(WideStep<32>) == 32 && sizeof(Relay32) == 64);
  static_assert(sizeof(WideStep<128>) == 128 && sizeof(Relay128) == 1024);
  constexpr ringlet::Supervision restart{.on_failure = ringlet::OnFailure::restart};
  ringlet::System system{on_gpu};
  system.reload({.headers = {source_file("shaped_relays.hpp")}}).get();
  return {
      {"kinds8", rate_with<Step<0>>(system, system.spawn<MixedRelay>(actor_count)), 0, "G/s"},
      {"wide32", rate_with<WideStep<32>>(system, system.spawn<Relay32>(actor_count)), 0, "G/s"},
      {"wide128", rate_with<WideStep<128>>(system, system.spawn<Relay128>(actor_count)), 0, "G/s"},
      {"supervised",
       rate_with<Step<0>>(system, system.spawn<SupervisedRelay>(actor_count, {}, restart)), 0,
       "G/s"},
      {"checking", rate_with<Step<0>>(system, system.spawn<CheckingRelay>(actor_count)), 0, "G/s"},
      {"hot", zipf_rate(system), 0, "G/s"}};
}

}  // namespace bench
