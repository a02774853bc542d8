// Inboxes and services.
#include <ringlet/inbox.hpp>

#include "bindings.hpp"

namespace ringlet::detail::python {
namespace {

struct OpenInbox {
  std::shared_ptr<InboxPort> port;
  u32 message_size;
};

OpenInbox open(OwnedSystem& system, const TypeLayout& message, u32 message_size,
               std::size_t capacity, int policy, const std::string& name) {
  return {waiting([&] {
            return open_inbox(mailbox_for(*system, message_size == variable_size),
                              {message_size, message, type_layout<void>()},
                              {capacity, static_cast<InboxPolicy>(policy), name});
          }),
          message_size};
}

u64 serve(OwnedSystem& system, const TypeLayout& message, u32 message_size,
          const std::optional<TypeLayout>& reply, bool packed, const std::string& name,
          u64 callback) {
  const PortSignature signature{message_size, message, reply.value_or(type_layout<void>())};
  const auto handler = [callback](Mailbox& /*mailbox*/, Bytes bytes, u64 promise) {
    call_back(callback, bytes, promise);
  };
  return waiting([&] {
    return (*system.*UntypedAccess::open_service)(name, signature, packed, Service::of(handler))
        .bits;
  });
}

}  // namespace

void bind_ports(nb::module_& module, SystemClass& system) {
  nb::class_<OpenInbox>(module, "Inbox")
      .def("address", [](OpenInbox& self) { return address_of(*self.port).bits; })
      .def("is_closed",
           [](OpenInbox& self) { return waiting([&] { return is_closed(*self.port); }); })
      .def("receive",
           [](OpenInbox& self, const OutputArray& to, std::size_t most, Seconds timeout) {
             return waiting([&] {
               return receive(*self.port, view_of(to).data(), most, duration_of(timeout));
             });
           })
      .def("receive_packed", [](OpenInbox& self, Seconds timeout) -> nb::object {
        std::vector<std::byte> message;
        if (!waiting([&] { return receive_packed(*self.port, message, duration_of(timeout)); }))
          return nb::none();
        return copy_of(message);
      });
  system.def("open_inbox", &open).def("serve", &serve);
}

}  // namespace ringlet::detail::python
