// `cluster::run`: joins the MPI job, checks that the ranks match, and then runs the program on the
// leader and `follow` on every other rank.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <iostream>
#include <ringlet/cluster.hpp>

#include "cluster/definitions.hpp"
#include "cluster/follower.hpp"
#include "cluster/mpi_transport.hpp"
#include "cluster/remote_rank.hpp"
#include "support/environment.hpp"

namespace ringlet::detail {
namespace {

bool mpi_has(int (*query)(int*)) {
  int answer = 0;
  query(&answer);
  return answer != 0;
}

/// Whether an MPI launcher started this process. Without one, initialising MPI would take most of a
/// second and give only one rank.
bool was_launched() {
  // These are set by Open MPI, by any PMIx launcher, and by the two ways in which PMI 1 and 2 reach
  // a process.
  constexpr std::array variables{
      "OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_FD", "PMI_PORT", "PMI_ID"};
  return std::ranges::any_of(variables, [](auto name) { return environment(name).has_value(); });
}

/// Initialises and finalises MPI unless the program does, and owns Ringlet's private communicator.
class MpiSession {
 public:
  explicit MpiSession(MPI_Comm given) : ours_(!mpi_has(MPI_Initialized)) {
    int threads = MPI_THREAD_SINGLE;
    if (ours_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threads);
    MPI_Query_thread(&threads);
    if (threads < MPI_THREAD_SERIALIZED) {
      throw InvalidArgument{
          "Ringlet calls MPI from a thread of its own: initialise it with MPI_Init_thread and "
          "MPI_THREAD_SERIALIZED or more"};
    }
    MPI_Comm_dup(given, &communicator_);
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
  }

  ~MpiSession() {
    MPI_Comm_free(&communicator_);
    if (ours_) MPI_Finalize();
  }

  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;

  MPI_Comm communicator() const { return communicator_; }

  RankRole role(const Exchange& exchange) const {
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    int neighbours = 0;
    int place = 0;
    MPI_Comm_size(machine, &neighbours);
    MPI_Comm_rank(machine, &place);
    MPI_Comm_free(&machine);
    return {exchange.rank() == leader, false, static_cast<u32>(neighbours),
            static_cast<u32>(place)};
  }

 private:
  bool ours_;
  MPI_Comm communicator_ = MPI_COMM_NULL;
};

/// While a Leader exists, each new System gets the nodes of every rank.
class Leader final : RankStarter {
 public:
  Leader(const std::shared_ptr<Exchange>& exchange, const RankRole& role)
      : exchange_(exchange), caller_(std::make_shared<Caller>(exchange)), role_(role) {
    exchange->start([&caller = *caller_](FrameKind kind, Frame& frame) {
      kind == FrameKind::news ? caller.take_news(frame) : caller.take_reply(frame);
    });
    set_rank_starter(this);
  }

  ~Leader() {
    set_rank_starter(nullptr);
    // A rank that cannot end its nodes aborts the job, which would lose any buffered output.
    std::cout.flush();
    std::fflush(stdout);
    for (u32 rank = 1; rank < exchange_->size(); ++rank)
      exchange_->send(rank, FrameKind::finish, {});
    exchange_->finish();
    caller_->close();
  }

  Leader(const Leader&) = delete;
  Leader& operator=(const Leader&) = delete;

 private:
  Ranks start(const Options& options) override {
    const SystemId system{++systems_};
    std::vector<std::unique_ptr<RemoteRank>> others;
    for (u32 rank = 1; rank < exchange_->size(); ++rank)
      others.push_back(std::make_unique<RemoteRank>(Endpoint{caller_, rank, system}, options));
    Ranks ranks{start_rank(options, role_)};
    ranks.local->set_transport(std::make_unique<MpiTransport>(exchange_, system));
    for (auto& other : others) {
      other->finish_starting();
      ranks.remote.push_back(std::move(other));
    }
    return ranks;
  }

  std::shared_ptr<Exchange> exchange_;
  std::shared_ptr<Caller> caller_;
  RankRole role_;
  std::atomic<u64> systems_ = 0;
};

void check_call(const cluster::Options& options) {
  if (!(options.silence_timeout >= std::chrono::milliseconds{100})) {
    throw InvalidArgument{
        fmt::format("cluster::Options::silence_timeout is {} s, but must be 0.1 s or more",
                    seconds(options.silence_timeout))};
  }
  if (options.communicator == MPI_COMM_NULL)
    throw InvalidArgument{"cluster::Options::communicator is null"};
  if (mpi_has(MPI_Finalized)) {
    throw InvalidArgument{
        "MPI has been finalised; to call cluster::run more than once, initialise MPI yourself"};
  }
}

int run_cluster(const std::function<int()>& program, const cluster::Options& options) {
  static std::atomic_flag running;
  check_call(options);
  if (running.test_and_set())
    throw InvalidArgument{"cluster::run is already running in this process"};
  const std::unique_ptr<std::atomic_flag, void (*)(std::atomic_flag*)> until_the_end{
      &running, [](std::atomic_flag* flag) { flag->clear(); }};
  if (!mpi_has(MPI_Initialized) && !was_launched()) return program();

  const MpiSession session{options.communicator};
  check_definitions(session.communicator());
  const auto exchange = std::make_shared<Exchange>(session.communicator(), options.silence_timeout);
  if (exchange->size() == 1) return program();
  const RankRole role = session.role(*exchange);
  if (exchange->rank() != leader) {
    follow(exchange, role);
    return 0;
  }
  const Leader leading{exchange, role};
  return program();
}

}  // namespace
}  // namespace ringlet::detail

int ringlet::cluster::run(const std::function<int()>& program, const Options& options) {
  return detail::run_cluster(program, options);
}
