#include "cluster/remote_rank.hpp"

#include "backend/modules.hpp"
#include "cluster/definitions.hpp"

namespace ringlet::detail {
namespace {

/// Longer reads and writes are split into pieces, so that other frames get through between them.
constexpr std::size_t piece_bytes = std::size_t{4} << 20;

/// A handle to code that another rank has compiled, and keeps until the handle is destroyed.
struct RemoteCode final : NewCode {
  RemoteCode(Endpoint node, u64 code) : endpoint(std::move(node)), id(code) {}
  ~RemoteCode() override { endpoint.tell(Call::drop_code, Frame::of(id)); }

  Endpoint endpoint;
  u64 id;
};

/// Takes over the allocation whose address is in the reply.
Memory owned(const Endpoint& endpoint, Frame reply) {
  return {reply.get<std::byte*>(),
          [endpoint](std::byte* data) { endpoint.tell(Call::free, Frame::of(data)); }};
}

/// A proxy for one node of another rank. Its pointers are addresses in that rank's process.
class RemoteNode final : public NodeBackend {
 public:
  RemoteNode(Endpoint endpoint, NodeDescription description)
      : endpoint_(std::move(endpoint)), description_(std::move(description)) {}

  Backend kind() const override { return description_.kind; }
  std::string name() const override { return description_.name; }
  NodeShape shape() const override { return description_.shape; }

  Memory allocate(std::size_t bytes, std::string_view purpose) override {
    return owned(endpoint_, endpoint_.call(Call::allocate, Frame::of(bytes, purpose)).get());
  }
  GrowingArrays allocate_growing(const GrowthPlan& plan) override {
    Frame reply = endpoint_.call(Call::allocate_growing, Frame::of(plan)).get();
    auto made = reply.get<GrowingArrays>();
    made.owner = owned(endpoint_, std::move(reply));
    return made;
  }
  u32 grow(Growth* growth, u64 items) override {
    return endpoint_.call(Call::grow, Frame::of(growth, items)).get().get<u32>();
  }
  u32 mapped_items(Growth* growth) override {
    Frame reply = endpoint_.call(Call::grow, Frame::of(growth, u64{0})).get();
    reply.get<u32>();
    return reply.get<u32>();
  }
  void run_heap_job(const HeapJob& job) override {
    endpoint_.call(Call::heap_job, Frame::of(job)).get();
  }

  void copy(std::span<std::byte> to, const std::byte* from) override {
    endpoint_.call(Call::copy, Frame::of(to.data(), to.size(), from)).get();
  }
  void copy_runs(const RunCopy& copy) override {
    endpoint_.call(Call::copy_runs, Frame::of(copy)).get();
  }
  void zero(std::span<std::byte> memory) override {
    endpoint_.call(Call::zero, Frame::of(memory.data(), memory.size())).get();
  }

  void write(std::span<std::byte> to, const std::byte* from) override {
    for (std::size_t done = 0; done < to.size(); done += piece_bytes) {
      const Binary piece{from + done, std::min(piece_bytes, to.size() - done)};
      endpoint_.call(Call::write, Frame::of(&to[done], piece)).get();
    }
  }

  void read(std::span<std::byte> to, const std::byte* from) override {
    for (std::size_t done = 0; done < to.size(); done += piece_bytes) {
      const std::size_t size = std::min(piece_bytes, to.size() - done);
      Frame reply = endpoint_.call(Call::read, Frame::of(from + done, size)).get();
      std::memcpy(&to[done], reply.get_binary(size).data(), size);
    }
  }

  std::vector<u64> peek(WordRow words) override {
    return endpoint_.call(Call::peek, Frame::of(words)).get().get<std::vector<u64>>();
  }

  std::vector<WorkerSnapshot> worker_snapshots(const Node& node) override {
    Frame results = endpoint_.call(Call::worker_snapshots, Frame::of(node)).get();
    auto snapshots = results.get<std::vector<WorkerSnapshot>>();
    for (WorkerSnapshot& snapshot : snapshots) {
      for (const std::string& handler : std::exchange(snapshot.handlers, {}))
        snapshot.handlers.insert(handler + " on rank " + std::to_string(endpoint_.rank));
    }
    return snapshots;
  }

  u32 type_number(const ActorType& type) override {
    return endpoint_.call(Call::type_number, Frame::of(portable_name(type))).get().get<u32>();
  }

  std::unique_ptr<NewCode> prepare(const ReloadOptions& options,
                                   const std::stop_token& stop) override {
    const PrepareArguments arguments{options, digests_of(options.headers)};
    Caller::Reply reply = endpoint_.call(Call::prepare, Frame::of(arguments));
    const std::stop_callback cancel{stop, [&] { endpoint_.tell(Call::cancel_prepare); }};
    Frame results = reply.get();
    auto code = std::make_unique<RemoteCode>(endpoint_, results.get<u64>());
    results.get<NewCode>(*code);
    return code;
  }

  void install(NewCode& code) override {
    endpoint_.call(Call::install, Frame::of(static_cast<RemoteCode&>(code).id)).get();
  }

 private:
  Endpoint endpoint_;
  NodeDescription description_;
};

}  // namespace

RemoteRank::RemoteRank(Endpoint endpoint, const Options& options) : endpoint_(std::move(endpoint)) {
  started_ = endpoint_.call(Call::start, Frame::of(StartArguments{options}));
}

RemoteRank::~RemoteRank() { endpoint_.tell(Call::end); }

void RemoteRank::finish_starting() {
  for (NodeDescription& description : started_->get().get<std::vector<NodeDescription>>()) {
    nodes_.push_back(std::make_unique<RemoteNode>(endpoint_of(size()), std::move(description)));
  }
  clock_offset_ = measure_clock();
}

// Each remote reading is taken between two local ones, which bounds the offset. If the bounds
// include zero, the ranks are taken to share one clock.
u64 RemoteRank::measure_clock() const {
  constexpr int readings = 5;
  std::int64_t least = INT64_MIN;
  std::int64_t most = INT64_MAX;
  for (int i = 0; i < readings; ++i) {
    const u64 before = node_nanoseconds();
    const auto far = endpoint_.call(Call::clock).get().get<u64>();
    least = std::max(least, static_cast<std::int64_t>(before - far));
    most = std::min(most, static_cast<std::int64_t>(node_nanoseconds() - far));
  }
  return least <= 0 && most >= 0 ? 0 : static_cast<u64>(least + (most - least) / 2);
}

Memory RemoteRank::allocate_common(u32 place, std::size_t bytes, std::string_view purpose) {
  const Endpoint node = endpoint_of(place);
  return owned(node, node.call(Call::allocate_common, Frame::of(bytes, purpose)).get());
}

std::vector<NodeLinks> RemoteRank::connect_links(const LinkPlan& plan) {
  return endpoint_.call(Call::connect_links, Frame::of(plan)).get().get<std::vector<NodeLinks>>();
}

std::vector<BodyRing> RemoteRank::open_bodies(u32 units) {
  return endpoint_.call(Call::open_bodies, Frame::of(units)).get().get<std::vector<BodyRing>>();
}

std::vector<u32> RemoteRank::reset_links() {
  return endpoint_.call(Call::reset_links).get().get<std::vector<u32>>();
}

Node RemoteRank::with_clock(Node node) const {
  node.clock.offset = clock_offset_;
  return node;
}

void RemoteRank::start_leases(std::span<const Node> nodes, LeaseTerms terms,
                              LaunchListener& listener) {
  std::vector<Node> copies;
  for (const Node& node : nodes) copies.push_back(with_clock(node));
  first_node_ = nodes.front().links.self;
  endpoint_.caller->listen(endpoint_.system, first_node_, size(), listener);
  endpoint_.call(Call::start_leases, Frame::of(copies, terms)).get();
}

// The launch threads themselves end with the rank's part of the system.
void RemoteRank::end_leases() { endpoint_.caller->stop_listening(endpoint_.system, first_node_); }

u64 RemoteRank::order(u32 place, const LaunchOrder& order) {
  endpoint_of(place).tell(Call::order, Frame::of(order));
  return 0;
}

void RemoteRank::revise(u32 place, const Node& node) {
  endpoint_of(place).tell(Call::revise, Frame::of(with_clock(node)));
}

}  // namespace ringlet::detail
