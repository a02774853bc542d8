#include "cluster/hosted_system.hpp"

#include <fmt/format.h>

#include "backend/modules.hpp"
#include "cluster/definitions.hpp"

namespace ringlet::detail {

HostedSystem::HostedSystem(std::shared_ptr<LocalRank> rank, std::shared_ptr<FollowerHost> host,
                           Exchange& exchange, SystemId system)
    : local_rank_(std::move(rank)),
      host_(std::move(host)),
      exchange_(exchange),
      system_(system),
      rank_thread_([this] { rank_jobs_.run(); }) {
  if (host_) host_thread_ = std::jthread{[this] { host_jobs_.run(); }};
}

HostedSystem::~HostedSystem() {
  stop_.request_stop();
  if (host_) host_->close();
  rank_jobs_.close();
  host_jobs_.close();
  local_rank_->end_leases();
}

void HostedSystem::order(u32 place, const LaunchOrder& order) {
  if (host_ && order.mode.ending) host_->disconnect();
  local_rank_->order(place, order);
}

std::shared_future<void> HostedSystem::end_leases() {
  if (!has_leases_) return {};
  for (u32 place = 0; place < local_rank_->size(); ++place)
    order(place, {.mode = {.ending = true}, .action = LeaseAction::stop});
  return all_stopped_;
}

void HostedSystem::schedule(Call call, std::function<void()> job) {
  if (call <= Call::cancel_prepare) return job();
  if (call >= Call::on_rank)
    return (call == Call::on_rank ? rank_jobs_ : host_jobs_).push(std::move(job));
  // A snapshot cannot use the Follower's thread, which may be blocked by the very handler that the
  // watchdog is looking for.
  (call == Call::prepare ? compile_thread_ : snapshot_thread_) = std::jthread{std::move(job)};
}

std::vector<NodeDescription> HostedSystem::describe() const {
  std::vector<NodeDescription> nodes;
  for (u32 place = 0; place < local_rank_->size(); ++place) {
    const NodeBackend& node = local_rank_->node(place);
    nodes.push_back({node.kind(), node.name(), node.shape()});
  }
  return nodes;
}

void HostedSystem::serve(Call call, u32 place, Frame& in, Frame& out) {
  NodeBackend& node = local_rank_->node(place);
  switch (call) {
    case Call::clock:
      return out.put(node_nanoseconds());
    case Call::order:
      return order(place, in.get<LaunchOrder>());
    case Call::revise:
      return local_rank_->revise(place, in.get<Node>());
    case Call::cancel_prepare:
      stop_.request_stop();
      return;
    case Call::start_leases: {
      const auto nodes = in.get<std::vector<Node>>();
      local_rank_->start_leases(nodes, in.get<LeaseTerms>(), *this);
      if (host_) host_->connect();
      has_leases_ = true;
      return;
    }
    case Call::prepare:
      return prepare(node, in.get<PrepareArguments>(), out);
    case Call::worker_snapshots:
      return out.put(node.worker_snapshots(in.get<Node>()));
    case Call::on_rank:
      return serve_call(local_rank_.get(), in, out);
    case Call::on_host:
      return serve_call(&host_->host(), in, out);
    case Call::connect_links:
      return out.put(local_rank_->connect_links(in.get<LinkPlan>()));
    case Call::open_bodies:
      return out.put(local_rank_->open_bodies(in.get<u32>()));
    case Call::reset_links:
      return out.put(local_rank_->reset_links());
    case Call::type_number:
      return out.put(node.type_number(type_named(in.get<std::string>())));
    case Call::install: {
      const std::lock_guard lock{codes_mutex_};
      return node.install(*codes_.at(in.get<u64>()));
    }
    case Call::drop_code: {
      const std::lock_guard lock{codes_mutex_};
      codes_.erase(in.get<u64>());
      return;
    }
    default:
      return serve_memory_call(call, place, in, out);
  }
}

void HostedSystem::serve_memory_call(Call call, u32 place, Frame& in, Frame& out) {
  NodeBackend& node = local_rank_->node(place);
  const auto lend = [&](const Memory& memory) {
    memory_[memory.get()] = memory;
    out.put(memory.get());
  };
  switch (call) {
    case Call::allocate: {
      const auto bytes = in.get<std::size_t>();
      return lend(node.allocate(bytes, in.get<std::string_view>()));
    }
    case Call::allocate_common: {
      const auto bytes = in.get<std::size_t>();
      return lend(local_rank_->allocate_common(place, bytes, in.get<std::string_view>()));
    }
    case Call::allocate_growing: {
      const GrowingArrays made = node.allocate_growing(in.get<GrowthPlan>());
      out.put(made);
      return lend(made.owner);
    }
    case Call::grow: {
      auto* const growth = in.get<Growth*>();
      out.put(node.grow(growth, in.get<u64>()));
      return out.put(node.mapped_items(growth));
    }
    case Call::heap_job:
      return node.run_heap_job(in.get<HeapJob>());
    case Call::free:
      memory_.erase(in.get<std::byte*>());
      return;
    case Call::copy: {
      const std::span<std::byte> to{in.get<std::byte*>(), in.get<std::size_t>()};
      return node.copy(to, in.get<const std::byte*>());
    }
    case Call::copy_runs:
      return node.copy_runs(in.get<RunCopy>());
    case Call::write: {
      auto* const to = in.get<std::byte*>();
      const auto data = in.get<Binary>();
      return node.write({to, data.size()}, data.data());
    }
    case Call::read: {
      const auto* const from = in.get<const std::byte*>();
      std::vector<std::byte> data(in.get<std::size_t>());
      node.read(data, from);
      return out.put(Binary{data});
    }
    case Call::peek:
      return out.put(node.peek(in.get<WordRow>()));
    case Call::zero:
      return node.zero({in.get<std::byte*>(), in.get<std::size_t>()});
    default:
      throw InvalidArgument{"the leader made a call that this rank does not know"};
  }
}

void HostedSystem::receive(const NodeNews& news) {
  if (host_) host_->receive(news);
  NodeNews sent = news;
  if (!news.failure.empty())
    sent.failure = fmt::format("on rank {}: {}", exchange_.rank(), news.failure);
  exchange_.send(leader, FrameKind::news, news_frame(system_, sent));
  if (news.stopped && ++stopped_nodes_ == local_rank_->size()) stopping_.set_value();
}

void HostedSystem::prepare(NodeBackend& node, const PrepareArguments& arguments, Frame& out) {
  check_digests(arguments.headers, arguments.digests);
  std::unique_ptr<NewCode> code = node.prepare(arguments, stop_.get_token());
  const std::lock_guard lock{codes_mutex_};
  out.put(++codes_made_, *code);
  codes_[codes_made_] = std::move(code);
}

}  // namespace ringlet::detail
