// The small actors of ringlet-bench in a kernel with many other types, and messages of each size.
#include "actors.hpp"
#include "relays.hpp"
#include "senders.hpp"
#include "studies.hpp"

namespace bench {
namespace {

const Inflow brief_inflow{.options = on_gpu, .actors = 1 << 14, .how_long = sustained / 4};

Row bytes_per_second(std::uint32_t bytes, double rate) {
  return {"bytes", rate * bytes / 1e9, 0, "GB/s", bytes};
}

template <std::uint32_t Bytes>
Row sheet_row() {
  return bytes_per_second(Bytes,
                          ingress_rate<SheetReader<Bytes>>(brief_inflow, tell_sheets<Bytes>));
}

Row blob_row(std::uint32_t bytes) {
  return {"packed bytes", ingress_rate<BlobReader>(brief_inflow, blob_teller(bytes)) * bytes / 1e9,
          0, "GB/s", bytes};
}

}  // namespace

std::vector<Row> study_neighbouring_types() {
  ringlet::System system{on_gpu};
  const auto actors = system.spawn<Accumulator>(actor_count);
  std::uint64_t difference = 0;
  const Latencies asks = time_round_trips(sustained / 2, [&](std::uint32_t i) {
    difference += system.ask(actors[scramble(i) % actor_count], Add{1}).get();
  });
  for (const Accumulator& actor : system.states(actors))
    difference -= actor.total * (actor.total + 1) / 2;
  require(difference == 0, "the sum of the answers");
  system.shutdown();
  return {{"among other types: ask", asks.p50, 0, "us"},
          {"  random", random_rate(on_gpu) / 1e9, 0, "G/s"},
          {"  hop", hop_nanoseconds(on_gpu), 0, "ns"}};
}

std::vector<Row> study_sizes() {
  return {bytes_per_second(sizeof(Add), ingress_rate<Accumulator>(brief_inflow, tell_in_bulk)),
          sheet_row<64>(),
          sheet_row<512>(),
          sheet_row<8192>(),
          sheet_row<65536>(),
          blob_row(1 << 14),
          blob_row(1 << 17),
          blob_row(1 << 20)};
}

}  // namespace bench
