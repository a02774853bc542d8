// Making, reading, moving and stopping groups, pools and keyed groups.
#include "bindings.hpp"
#include "runtime/containers/flat_states.hpp"
#include "runtime/coordinator.hpp"

namespace ringlet::detail::python {
namespace {

/// "blocks", "hash", one node for all, or a node for each actor.
using PlacementChoice = nb::handle;

ringlet::Placement placement_from(PlacementChoice choice) {
  if (nb::isinstance<nb::str>(choice))
    return nb::cast<std::string>(choice) == "hash" ? ringlet::Placement::hash()
                                                   : ringlet::Placement::blocks();
  if (nb::isinstance<nb::int_>(choice)) return ringlet::Placement::on(nb::cast<NodeIndex>(choice));
  const auto given =
      nb::cast<nb::ndarray<const NodeIndex, nb::ndim<1>, nb::c_contig, nb::device::cpu>>(choice);
  const auto nodes =
      std::make_shared<std::vector<NodeIndex>>(given.data(), given.data() + given.size());
  return ringlet::Placement::by([nodes](u32 index) { return nodes->at(index); });
}

/// A Supervision's `on_failure`, `max_restarts`, `restart_window` and `log_failures`.
using SupervisionTuple = std::tuple<u8, u32, Seconds, bool>;

/// `states` and `contents` are flat states; see flat_states.hpp.
GroupTuple make_group(OwnedSystem& system, int kind, const ActorType& type,
                      std::optional<std::size_t> count, const InputArray& states,
                      const nb::bytes& contents, const SupervisionTuple& supervised,
                      Seconds expire_after, const nb::bytes& constants, PlacementChoice choice) {
  const auto [on_failure, max_restarts, restart_window, log_failures] = supervised;
  GroupPlan plan{
      static_cast<GroupKind>(kind),
      type,
      count.value_or(unlimited),
      view_of(states),
      {OnFailure{on_failure}, max_restarts, duration_of(restart_window), false, {}, log_failures},
      duration_of(expire_after),
      view_of(constants)};
  const ringlet::Placement placement = placement_from(choice);
  const Bytes elements = view_of(contents);
  const GroupId made = waiting([&] {
    std::optional<HostStates> objects;
    if (!elements.empty()) {
      const ContainerLayout layout = ContainerLayout::of(type);
      objects.emplace(layout, flatten(layout, {plan.initial.begin(), plan.initial.end()},
                                      gather_from_contents(elements)));
      plan.initial = {objects->at(0), plan.initial.size()};
    }
    return (*system.*UntypedAccess::make_group)(plan, placement);
  });
  return {made.first.bits, made.count, made.seed};
}

/// Spawns one actor for each row, which is the message of the signal.
void spawn_into_pool(OwnedSystem& system, const GroupTuple& pool, bool has_states,
                     const nb::ndarray<const u8, nb::ndim<2>, nb::device::cpu>& births,
                     const OutputArray& addresses) {
  const BulkSpawn spawns{group_of(pool),
                         has_states ? Signal::spawn : Signal::spawn_default,
                         reinterpret_cast<const std::byte*>(births.data()),
                         static_cast<u32>(births.shape(1)),
                         static_cast<std::size_t>(births.stride(0)),
                         births.shape(0)};
  waiting([&] {
    const AskHandle ask = spawn_many(system.lanes(), spawns);
    wait_for(*ask, forever);
    read_answers(*ask, view_of(addresses));
    for (const Header born : std::span{reinterpret_cast<Header*>(addresses.data()), spawns.count})
      note_if_refused(system.lanes(), born);
  });
}

}  // namespace

void bind_groups(SystemClass& system) {
  system.def("make_group", &make_group)
      .def("spawn_many", &spawn_into_pool)
      // The address may be in the memory of a lone GPU node.
      .def("read_states",
           [](OwnedSystem& self, const GroupTuple& group, std::uintptr_t to, std::size_t bytes) {
             waiting([&] {
               read_states(coordinator_of(*self), group_of(group), {pointer_to(to), bytes});
             });
           })
      .def("read_flat_states",
           [](OwnedSystem& self, const GroupTuple& group) {
             const FlatStatesRead read =
                 waiting([&] { return read_flat_states(coordinator_of(*self), group_of(group)); });
             return nb::make_tuple(nb::bytearray{read.flat.states.data(), read.flat.states.size()},
                                   copy_of(read.flat.contents), copy_of(read.keys));
           })
      .def("set_constants",
           [](OwnedSystem& self, const GroupTuple& group, const ActorType& type,
              const nb::bytes& constants) {
             const Bytes bytes = view_of(constants);
             waiting([&] {
               (*self.*UntypedAccess::write_constants)(group_of(group), type.constants, bytes);
             });
           })
      .def("move",
           [](OwnedSystem& self, const GroupTuple& group, PlacementChoice choice) {
             const ringlet::Placement placement = placement_from(choice);
             return seconds_of(uninterrupted(
                 [&] { return (*self.*UntypedAccess::move_group)(group_of(group), placement); }));
           })
      .def("is_alive",
           [](OwnedSystem& self, u64 first) {
             return waiting([&] {
               Groups& groups = runtime_of(*self).groups();
               const auto unchanging = groups.exclude_changes();
               return groups.find({first}) != nullptr;
             });
           })
      .def("stop_group",
           [](OwnedSystem& self, const GroupTuple& group) {
             uninterrupted([&] { (*self.*UntypedAccess::stop_group)(group_of(group)); });
           })
      .def("stop_actor", [](OwnedSystem& self, u64 actor, const nb::bytes& key) {
        std::vector<std::byte> message(sizeof(Header));
        std::ranges::copy(view_of(key), std::back_inserter(message));
        waiting([&] { tell(self.lanes(), signal_to({actor}, Signal::stop), message); });
      });
}

}  // namespace ringlet::detail::python
