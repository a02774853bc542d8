// `cluster::run` and `cluster::run_on_all`: they join the MPI job, check that the ranks match, and
// run the program while each rank leads or follows.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ringlet/cluster.hpp>

#include "cluster/definitions.hpp"
#include "cluster/spmd.hpp"
#include "support/environment.hpp"
#include "support/type_name.hpp"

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

/// Initialises and finalises MPI unless the program does, and owns Ringlet's private communicators.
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
    MPI_Comm_dup(communicator_, &for_blocks_);
  }

  ~MpiSession() {
    MPI_Comm_free(&for_blocks_);
    MPI_Comm_free(&communicator_);
    if (ours_) MPI_Finalize();
  }

  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;

  MPI_Comm communicator() const { return communicator_; }
  MPI_Comm for_blocks() const { return for_blocks_; }

  RankRole role(bool has_host) const {
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    int neighbours = 0;
    int place = 0;
    MPI_Comm_size(machine, &neighbours);
    MPI_Comm_rank(machine, &place);
    MPI_Comm_free(&machine);
    return {has_host, false, static_cast<u32>(neighbours), static_cast<u32>(place)};
  }

 private:
  bool ours_;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  MPI_Comm for_blocks_ = MPI_COMM_NULL;
};

enum class Hosting { on_leader, on_every_rank };

/// While it lives, each System that this rank starts gets the nodes of every rank.
class Member final : RankStarter {
 public:
  Member(const std::shared_ptr<Exchange>& exchange, const RankRole& role, Hosting hosting)
      : parts_{exchange, role}, hosting_(hosting) {
    if (exchange->rank() == leader) {
      parts_.leading = std::make_shared<Leader>(exchange, parts_.caller);
    } else {
      parts_.following = std::make_shared<Follower>(exchange, role);
      serving_ = std::thread{[this] { parts_.following->run(); }};
    }
    exchange->start([this](u32 rank, FrameKind kind, Frame& frame) { take(rank, kind, frame); });
    set_rank_starter(this);
  }

  /// Returns once the leader's program has ended, and every other that there is.
  ~Member() {
    set_rank_starter(nullptr);
    if (hosting_ == Hosting::on_every_rank) {
      parts_.meetings->meet({"the end of its program", 0, CollectiveCall::Stage::program_ends}, {},
                            [](std::span<Frame> /*contributions*/) { return Frame{}; });
      parts_.meetings->close();
    }
    parts_.leading ? parts_.leading->finish() : serving_.join();
    parts_.exchange->finish();
    parts_.caller->close();
  }

  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;

  Meetings& meetings() const { return *parts_.meetings; }

 private:
  void take(u32 rank, FrameKind kind, Frame& frame) const {
    if (kind == FrameKind::reply) return parts_.caller->take_reply(frame);
    if (kind == FrameKind::news) return parts_.caller->take_news(frame);
    if (kind == FrameKind::meeting) return parts_.meetings->take(rank, frame);
    if (kind == FrameKind::abandon) return parts_.leading->abandon_all(frame.get<std::string>());
    parts_.leading ? parts_.leading->take_call(rank, frame) : parts_.following->take(kind, frame);
  }

  Started start(const Options& options) override {
    if (hosting_ == Hosting::on_every_rank) return start_spmd(parts_, options);
    if (!parts_.leading) return Ranks{start_rank(options, {})};
    return parts_.leading->connect(parts_.leading->next_system(), options,
                                   [&] { return start_rank(options, parts_.role); });
  }

  RankParts parts_;
  Hosting hosting_;
  std::thread serving_;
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

int run_cluster(const std::function<int(const cluster::Job&)>& program,
                const cluster::Options& options, Hosting hosting) {
  static std::atomic_flag running;
  check_call(options);
  if (running.test_and_set())
    throw InvalidArgument{"cluster::run is already running in this process"};
  const std::unique_ptr<std::atomic_flag, void (*)(std::atomic_flag*)> until_the_end{
      &running, [](std::atomic_flag* flag) { flag->clear(); }};
  const auto alone = Access::make<cluster::Job>(0, 1, nullptr);
  if (!mpi_has(MPI_Initialized) && !was_launched()) return program(alone);

  const MpiSession session{options.communicator};
  check_definitions(session.communicator());
  const auto exchange = std::make_shared<Exchange>(session.communicator(), session.for_blocks(),
                                                   options.silence_timeout);
  if (exchange->size() == 1) return program(alone);
  const bool has_host = hosting == Hosting::on_every_rank || exchange->rank() == leader;
  const Member member{exchange, session.role(has_host), hosting};
  if (!has_host) return 0;
  return program(Access::make<cluster::Job>(
      static_cast<int>(exchange->rank()), static_cast<int>(exchange->size()), &member.meetings()));
}

}  // namespace
}  // namespace ringlet::detail

namespace ringlet::cluster {

void Job::gather(const std::type_info& type, std::span<const std::byte> own,
                 std::span<std::byte> all) const {
  using detail::Frame;
  if (meetings_ == nullptr) {
    std::ranges::copy(own, all.begin());
    return;
  }
  const std::string call = type == typeid(void)
                               ? "barrier"
                               : fmt::format("all_gather<{}>", detail::demangle(type.name()));
  Frame result = meetings_->meet({call, own.size()}, Frame::of(own), [](std::span<Frame> ranks) {
    Frame joined;
    for (Frame& rank : ranks) joined.put(rank.get<Binary>());
    return joined;
  });
  for (auto next = all.begin(); !result.ended();)
    next = std::ranges::copy(result.get_binary(own.size()), next).out;
}

int run(const std::function<int()>& program, const Options& options) {
  return detail::run_cluster([&](const Job& /*job*/) { return program(); }, options,
                             detail::Hosting::on_leader);
}

int run_on_all(const std::function<int(const Job&)>& program, const Options& options) {
  return detail::run_cluster(program, options, detail::Hosting::on_every_rank);
}

}  // namespace ringlet::cluster
