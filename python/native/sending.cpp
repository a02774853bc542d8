// Single tells and asks, broadcasts, reductions and answers. A message comes behind its key.
#include "bulk.hpp"

namespace ringlet::detail::python {
namespace {

PendingAsk reduce_group(OwnedSystem& system, const GroupTuple& to, const nb::bytes& message,
                        u8 operation, u8 number, u16 result_bytes, std::optional<Seconds> timeout) {
  std::vector<u32> question(question_bytes(static_cast<u32>(message.size())) / sizeof(u32));
  const std::span bytes = std::as_writable_bytes(std::span{question});
  std::ranges::copy(view_of(message), bytes.begin());
  auto* trailer = new (bytes.last(sizeof(QuestionTrailer)).data()) QuestionTrailer{
      QuestionTrailer::of({ReduceOperation{operation}, NumberKind{number}, result_bytes}, 0)};
  return {waiting(
      [&] { return reduce(system.lanes(), group_of(to), bytes, *trailer, duration_of(timeout)); })};
}

void bind_pending_ask(nb::module_& module) {
  nb::class_<PendingAsk>(module, "Ask")
      // Both return None if the ask has not ended in time. `read` takes all the answers as one.
      .def("read",
           [](PendingAsk& self, Seconds timeout, std::size_t bytes) -> nb::object {
             nb::object answers =
                 nb::steal(PyByteArray_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(bytes)));
             if (!answers) throw nb::python_error{};
             auto* to = reinterpret_cast<std::byte*>(PyByteArray_AsString(answers.ptr()));
             const bool has_ended = waiting([&] {
               if (!wait_for(*self.ask, duration_of(timeout))) return false;
               // With no room, it only checks that all were answered.
               read_answers(*self.ask, {bytes != 0 ? to : nullptr, bytes});
               return true;
             });
             return has_ended ? answers : nb::none();
           })
      .def("read_packed",
           [](PendingAsk& self, Seconds timeout) -> nb::object {
             if (!waiting([&] { return wait_for(*self.ask, duration_of(timeout)); }))
               return nb::none();
             return copy_of(waiting([&] { return take_answer(*self.ask); }));
           })
      // The ask must live until the callback, and nothing else may use it meanwhile.
      .def("when_ended", [](PendingAsk& self, u64 callback) {
        waiting([&] { when_ended(*self.ask, Task<>::of([callback] { call_back(callback); })); });
      });
}

}  // namespace

void bind_sending(nb::module_& module, SystemClass& system) {
  bind_pending_ask(module);
  module.def("bucket", [](const GroupTuple& keyed, const nb::bytes& key, bool is_lookup) {
    const Header bucket = bucket_for(group_of(keyed), view_of(key));
    return (is_lookup ? lookup_address_for(bucket, group_of(keyed).count) : bucket).bits;
  });
  system
      .def("tell",
           [](OwnedSystem& self, u64 to, const nb::bytes& message) {
             waiting([&, bytes = view_of(message)] { tell(self.lanes(), {to}, bytes); });
           })
      .def("ask",
           [](OwnedSystem& self, u64 to, const nb::bytes& message, u32 reply_size,
              std::optional<Seconds> timeout) {
             return PendingAsk{waiting([&, bytes = view_of(message)] {
               return ask(self.lanes(), {to}, bytes, reply_size, duration_of(timeout));
             })};
           })
      .def("tell_packed",
           [](OwnedSystem& self, u64 to, const nb::bytes& key, const nb::bytes& message) {
             const PackedEnvelope envelope{{to}, view_of(key), view_of(message)};
             waiting([&] { tell(self.lanes(), envelope); });
           })
      .def("ask_packed",
           [](OwnedSystem& self, u64 to, const nb::bytes& key, const nb::bytes& message,
              u32 reply_size, std::optional<Seconds> timeout) {
             const PackedEnvelope envelope{{to}, view_of(key), view_of(message)};
             return PendingAsk{waiting(
                 [&] { return ask(self.lanes(), envelope, reply_size, duration_of(timeout)); })};
           })
      .def("broadcast",
           [](OwnedSystem& self, const GroupTuple& to, const nb::bytes& message) {
             waiting([&, group = group_of(to), bytes = view_of(message)] {
               group.first.has(packed_bit) ? broadcast_packed(self.lanes(), group, bytes)
                                           : broadcast(self.lanes(), group, bytes);
             });
           })
      .def("reduce", &reduce_group)
      .def("answer",
           [](OwnedSystem& self, u64 promise, const nb::bytes& value, bool packed) {
             waiting([&, bytes = view_of(value)] {
               answer(mailbox_for(*self, packed), promise, bytes, packed);
             });
           })
      .def("refuse", [](OwnedSystem& self, u64 promise, i32 code, const std::string& text) {
        waiting([&] { refuse(mailbox_for(*self, false), promise, code, text); });
      });
}

}  // namespace ringlet::detail::python
