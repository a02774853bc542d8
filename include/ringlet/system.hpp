#pragma once

#include <cstddef>
#include <filesystem>
#include <future>
#include <memory>
#include <optional>
#include <ringlet/actor.hpp>
#include <ringlet/checkpoint.hpp>
#include <ringlet/dead_letters.hpp>
#include <ringlet/detail/host/group_plan.hpp>
#include <ringlet/detail/host/serving.hpp>
#include <ringlet/detail/host/signal_calls.hpp>
#include <ringlet/detail/reflection/actor_type.hpp>
#include <ringlet/health.hpp>
#include <ringlet/metrics.hpp>
#include <ringlet/options.hpp>
#include <ringlet/placement.hpp>
#include <ringlet/reload.hpp>
#include <ringlet/sender.hpp>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace ringlet {

class Simulation;
class System;

enum class Shutdown {
  drain,   ///< Handle what is in flight, and cancel whatever is left when the time is up.
  cancel,  ///< Turn what is queued into dead letters.
};

struct KeyedOptions {
  /// An actor that has had no message for this long ends. Its key's next message makes a new one.
  Duration expire_after = forever;
  Supervision supervision{};
};

namespace detail {

class Runtime;

Runtime& runtime_of(System& system);

/// With `packed`, the node is first made ready for packed messages.
Mailbox& mailbox_for(System& system, bool packed);

}  // namespace detail

/// Runs actors. Any thread may call anything here, at any time before the destructor starts.
///
/// The calls that send come from the base classes, and use a lane that belongs to the calling
/// thread.
class System : public detail::Signalling<System> {
 public:
  explicit System(const Options& options = {});
  /// Shuts down with Shutdown::drain, and waits for any callback that is still running, and for any
  /// handler until `Options::handler_deadline`.
  virtual ~System();
  System(const System&) = delete;
  System& operator=(const System&) = delete;

  /// The backend in use, or that of the first node: never `automatic`.
  Backend backend() const;
  /// For people to read: the GPU's name or the number of CPU threads, for each node.
  std::string device_name() const;

  /// It never waits, and never throws a DeviceFault.
  Health health() const;

  /// `count` actors, each value-initialised.
  template <class A>
  Group<A> spawn(std::size_t count, const Placement& placement = Placement::blocks()) {
    return spawn<A>(count, *std::make_unique<A>(), placement);
  }

  /// `count` copies of `initial`.
  template <class A>
  Group<A> spawn(std::size_t count, const A& initial,
                 const Placement& placement = Placement::blocks()) {
    return make<Group<A>>(detail::plan_group(count, std::span{&initial, 1}, {}), placement);
  }

  template <class A>
  Group<A> spawn(std::size_t count, const A& initial, const Supervision& supervision,
                 const Placement& placement = Placement::blocks()) {
    static_assert(detail::has_lifecycle<A>);
    return make<Group<A>>(detail::plan_group(count, std::span{&initial, 1}, supervision),
                          placement);
  }

  /// One actor for each state.
  template <class A>
  Group<A> spawn(std::span<const A> states, const Placement& placement = Placement::blocks()) {
    return make<Group<A>>(detail::plan_group(states.size(), states, {}), placement);
  }

  template <class A>
  Group<A> spawn(std::span<const A> states, const Supervision& supervision,
                 const Placement& placement = Placement::blocks()) {
    static_assert(detail::has_lifecycle<A>);
    return make<Group<A>>(detail::plan_group(states.size(), states, supervision), placement);
  }

  using Signalling::spawn;

  /// Room for `capacity` living actors on each of its nodes, and none yet.
  template <class A>
  Pool<A> pool(std::size_t capacity, const Placement& placement = Placement::blocks()) {
    return pool<A>(capacity, *std::make_unique<A>(), {}, placement);
  }

  template <class A>
  Pool<A> pool(std::size_t capacity, const A& initial, const Supervision& supervision = {},
               const Placement& placement = Placement::blocks()) {
    return make<Pool<A>>(detail::plan_pool(capacity, initial, supervision), placement);
  }

  /// Room for `capacity` living actors on each of its nodes, each made from `initial` by the first
  /// message to its key.
  template <class A>
  Keyed<A> keyed(std::size_t capacity, const Placement& placement = Placement::blocks()) {
    return keyed<A>(capacity, *std::make_unique<A>(), {}, placement);
  }

  template <class A>
  Keyed<A> keyed(std::size_t capacity, const A& initial, const KeyedOptions& options = {},
                 const Placement& placement = Placement::blocks()) {
    return make<Keyed<A>>(
        detail::plan_keyed(capacity, initial, options.supervision, options.expire_after),
        placement);
  }

  NodeIndex node_count() const;
  /// Where it lives, or would if it had not ended.
  NodeIndex node_of(AnyRef actor);

  /// Places a Group, a slice of one, a Pool or a Keyed anew, with no message lost or out of order.
  /// Gives how long all actors stood still. If it throws, nothing has moved.
  template <template <class> class Actors, class A>
  requires std::is_same_v<decltype(detail::Access::id(Actors<A>{})), detail::GroupId> Duration
  move(Actors<A> actors, const Placement& placement) {
    return move_group(detail::Access::id(actors), placement);
  }

  /// Moves a node's actors to the others in the same way. It gets no more until it is reopened.
  Duration drain(NodeIndex node);
  void reopen(NodeIndex node);

  /// A topic with room for `subscribers`.
  template <class M>
  Topic<M> topic(std::size_t subscribers = 64) {
    static_assert(detail::is_message<M> && detail::fits_inline<M>,
                  "a topic's messages have at most 8 KiB");
    return detail::Access::make<Topic<M>>(
        make_topic(subscribers, detail::wire_size<M>(), detail::type_layout<M>()));
  }

  /// A phase of one to eight whole Groups, Pools or Keyeds.
  template <class... Groups>
  Phase phase(Groups... groups) {
    static_assert(sizeof...(Groups) >= 1 && sizeof...(Groups) <= detail::max_phase_groups,
                  "a phase has one to eight groups");
    const detail::GroupId ids[] = {detail::phased_id(groups)...};
    return detail::Access::make<Phase>(make_phase(ids));
  }

  /// Lets a whole Group, Pool or Keyed handle what this thread has sent it, ends its actors, and
  /// frees its memory. Other actors run on. It also ends a Topic or a Phase.
  template <detail::Stoppable Actors>
  void stop(Actors actors) {
    stop_group(detail::whole(detail::Access::id(actors)));
  }

  using Signalling::stop;

  /// A copy of the states, taken while no handler runs. Unless the system is paused, the actors
  /// first handle what this thread, any Sender and any thread that has ended have sent them. Throws
  /// any loss that has not been thrown, and Timeout after `Options::pause_timeout`.
  template <class A>
  std::vector<A> states(Group<A> group) {
    std::vector<A> copy(group.size());
    read_states(detail::Access::id(group), std::as_writable_bytes(std::span{copy}));
    return copy;
  }

  /// The same for the actors that now live, in no particular order.
  template <class A>
  std::vector<A> states(Pool<A> pool) {
    return detail::states_from<A>(read_living(detail::Access::id(pool)));
  }
  template <class A>
  std::vector<A> states(Keyed<A> keyed) {
    return detail::states_from<A>(read_living(detail::Access::id(keyed)));
  }

  Sender sender();
  /// One whose offset is part of checkpoints. Throws InvalidArgument while another has that name.
  Sender sender(const std::string& name);

  /// The lane of a dedicated actor. Throws InvalidArgument while another DirectSender has it.
  template <class A>
  DirectSender<A> sender(Ref<A> actor) {
    static_assert(detail::traits_of<A>().team == TeamSize::dedicated,
                  "only an actor whose team is TeamSize::dedicated has a lane of its own");
    return detail::Access::make<DirectSender<A>>(dedicated_sender(detail::Access::id(actor)),
                                                 actor);
  }

  /// Runs `handler(const M&)` for each message, on a host thread of its own, until shutdown. What
  /// it returns answers an ask, and what it throws goes to the asker. With `serve<M, R>`, it may
  /// take a Promise<R> as a second parameter instead.
  template <class M, class R = detail::DeducedReply, class F>
  Recipient<M, typename detail::ServiceReply<M, R, F>::Type> serve(F handler) {
    return serve<M, R>({}, std::move(handler));
  }

  /// With a name, it has the same address in every process, and so after a restore.
  template <class M, class R = detail::DeducedReply, class F>
  Recipient<M, typename detail::ServiceReply<M, R, F>::Type> serve(const std::string& name,
                                                                   F handler) {
    using Reply = typename detail::ServiceReply<M, R, F>::Type;
    static_assert(detail::is_message<M> && detail::is_message<Reply>);
    const detail::Header port = open_service(name, detail::PortSignature::of<M, Reply>(),
                                             detail::is_packed<M> || detail::is_packed<Reply>,
                                             detail::service_of<M, Reply>(std::move(handler)));
    return detail::Access::make<Recipient<M, Reply>>(
        detail::Header{port.bits | detail::packing_of<M>()});
  }

  /// A buffer of `count` elements, every byte zero. It lasts until `release` or the destructor.
  template <class T>
  Buffer<T> allocate(std::size_t count) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 256);
    return detail::Access::make<Buffer<T>>(allocate_buffer(count, sizeof(T), {}, false));
  }

  /// A buffer with a copy of `values`, a span or other contiguous range.
  template <detail::Contiguous Values>
  Buffer<detail::ElementOf<Values>> upload(const Values& values) {
    return buffer_of(values, false);
  }

  /// The same, but that each node gets a copy of its own, which can only be read.
  template <detail::Contiguous Values>
  Buffer<const detail::ElementOf<Values>> replicate(const Values& values) {
    return buffer_of(values, true);
  }

  /// A buffer over the caller's memory, without a copy: device or pinned memory on a GPU, host
  /// memory on the CPU. The memory stays the caller's, and must last until `release` or the
  /// destructor.
  template <class T>
  Buffer<T> adopt(T* data, std::size_t count) {
    static_assert(std::is_trivially_copyable_v<T>);
    auto* bytes = reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(data));
    return detail::Access::make<Buffer<T>>(adopt_buffer(bytes, count, sizeof(T), alignof(T)));
  }

  /// A copy of the elements, taken while no handler runs. Like `write` and `release`, it comes
  /// after the sends that `states` comes after.
  template <class T>
  std::vector<std::remove_const_t<T>> read(Buffer<T> buffer) {
    std::vector<std::remove_const_t<T>> copy(buffer.size());
    read_buffer(detail::Access::id(buffer), std::as_writable_bytes(std::span{copy}));
    return copy;
  }

  /// Replaces all the elements while no handler runs. To replace some, write to a slice.
  template <class T>
  void write(Buffer<T> buffer, std::span<const std::type_identity_t<T>> values) {
    static_assert(!std::is_const_v<T>, "a Buffer of const elements cannot be written");
    write_buffer(detail::Access::id(buffer), std::as_bytes(values));
  }

  /// Ends the whole buffer, given any slice of it. A later view of it is an error.
  template <class T>
  void release(Buffer<T> buffer) {
    release_buffer(detail::Access::id(buffer));
  }

  /// Replaces the file with a consistent cut of the running system, or throws and leaves it be. Any
  /// loss that has not been thrown is such an error.
  CheckpointInfo checkpoint(const std::filesystem::path& path);

  /// Goes on from a checkpoint, whose actors are among `Actors` and those that the upgrades make.
  /// The system must be new, but for the checkpoint's named inboxes and services.
  template <class... Actors>
  CheckpointInfo restore(const std::filesystem::path& path,
                         const std::vector<Upgrade>& upgrades = {}) {
    return restore_types(path, {&detail::actor_type<Actors>()...}, upgrades);
  }

  /// Compiles the headers in the background, and swaps their handlers in between two leases. If the
  /// future throws, the old code runs on.
  [[nodiscard]] std::future<ReloadInfo> reload(const ReloadOptions& options);

  /// Keeps a value, such as a Group, under a name. It is part of checkpoints.
  template <class T>
  void remember(const std::string& name, const T& value) {
    static_assert(detail::is_message<T> && !detail::is_packed<T>);
    remember_bytes(name, detail::type_layout<T>(), detail::wire_bytes(value));
  }

  /// Throws InvalidArgument if no T has that name.
  template <class T>
  T recall(const std::string& name) {
    static_assert(detail::is_message<T> && !detail::is_packed<T>);
    return detail::filled_by<T>(
        [&](std::span<std::byte> value) { recall_bytes(name, detail::type_layout<T>(), value); });
  }

  /// Waits until no message is queued or being handled, and no callback or service is running. It
  /// waits for no inbox's reader, no unanswered promise or request, and no timer that was not yet
  /// due when it was called. It throws any loss that has not been thrown, as OutOfMemory or
  /// InvalidArgument, and a failure that was escalated to the host, as ActorFailed.
  void wait_idle();
  /// The same; false if the time ran out.
  [[nodiscard]] bool wait_idle(Duration timeout);

  /// Exact after `wait_idle`, `pause` or `shutdown`; otherwise it may lag.
  DeadLetters dead_letters() const;

  /// Read while the actors run. Its counts are exact after `wait_idle`, `pause` or `shutdown`;
  /// otherwise they may lag by a lease. It waits for a spawn, a stop or a move that is under way.
  Metrics metrics() const;

  /// From now on, the nodes record the messages that they handle.
  void start_trace(const TraceOptions& options = {});
  /// Ends that, and replaces the file with a trace that Perfetto opens.
  TraceInfo stop_trace(const std::filesystem::path& path);

  /// From now on the receiver is told of dead letters, which then are no losses. A null one ends
  /// that.
  void report_dead_letters(Recipient<DeadLetter> receiver);

  /// Returns once no handler runs and the GPU is free. Sends queue in their lanes until `resume`.
  /// Pauses do not nest: one `resume` ends them all.
  void pause();
  void resume();

  /// Refuses further sends, ends every future, and stops. Returns whether everything was handled
  /// and nothing was ever lost. Without a timeout, it drains for as long as the backlog shrinks in
  /// each `Options::shutdown_timeout`. Cancelling may add up to a second.
  bool shutdown(Shutdown mode = Shutdown::drain, std::optional<Duration> timeout = {});

 private:
  friend class detail::Sending<System>;
  friend class Simulation;
  friend detail::Runtime& detail::runtime_of(System& system);

  explicit System(std::unique_ptr<detail::Runtime> runtime);

  detail::LaneFront& front() {
    return detail::recent_lane.serial == serial_ ? *detail::recent_lane.front : find_front();
  }
  detail::LaneFront& find_front();
  /// Throws Closed in a forked child.
  detail::Runtime& runtime() const;
  detail::Mailbox& mailbox();

  template <class Handle>
  Handle make(const detail::GroupPlan& plan, const Placement& placement) {
    return detail::Access::make<Handle>(make_group(plan, placement));
  }

  template <class Values, class T = detail::ElementOf<Values>>
  Buffer<T> buffer_of(const Values& values, bool replicated) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 256);
    const std::span<const T> from{values};
    return detail::Access::make<Buffer<T>>(
        allocate_buffer(from.size(), sizeof(T), std::as_bytes(from), replicated));
  }

  detail::GroupId make_group(const detail::GroupPlan& plan, const Placement& placement);
  Duration move_group(detail::GroupId group, const Placement& placement);
  detail::Header make_topic(std::size_t subscribers, detail::u32 message_size,
                            const detail::TypeLayout& message);
  detail::Header make_phase(std::span<const detail::GroupId> groups);
  void stop_group(detail::GroupId group);
  void read_states(detail::GroupId group, std::span<std::byte> states);
  std::vector<std::byte> read_living(detail::GroupId group);
  Sender dedicated_sender(detail::Header actor);
  detail::Header open_service(const std::string& name, const detail::PortSignature& signature,
                              bool packed, detail::Service service);
  detail::BufferId allocate_buffer(std::size_t count, std::size_t size, detail::Bytes initial,
                                   bool replicated);
  detail::BufferId adopt_buffer(std::byte* data, std::size_t count, std::size_t size,
                                std::size_t alignment);
  void read_buffer(detail::BufferId buffer, std::span<std::byte> values);
  void write_buffer(detail::BufferId buffer, detail::Bytes values);
  void release_buffer(detail::BufferId buffer);
  CheckpointInfo restore_types(const std::filesystem::path& path,
                               std::vector<const detail::ActorType*> types,
                               const std::vector<Upgrade>& upgrades);
  void remember_bytes(const std::string& name, const detail::TypeLayout& type, detail::Bytes value);
  void recall_bytes(const std::string& name, const detail::TypeLayout& type,
                    std::span<std::byte> value);

  std::unique_ptr<detail::Runtime> runtime_;
  detail::u64 serial_;
};

}  // namespace ringlet
