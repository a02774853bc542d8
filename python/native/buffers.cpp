// Buffers. Python knows one by the two words of its BufferId.
#include "bindings.hpp"

namespace ringlet::detail::python {
namespace {

using BufferPair = std::pair<u64, u64>;

BufferPair pair_of(BufferId buffer) { return {buffer.place, buffer.bytes}; }
BufferId buffer_of(BufferPair buffer) { return {buffer.first, buffer.second}; }

}  // namespace

void bind_buffers(SystemClass& system) {
  system
      .def("allocate",
           [](OwnedSystem& self, std::size_t count, std::size_t size, const InputArray& initial,
              std::optional<NodeIndex> node) {
             return pair_of(waiting([&] {
               return (*self.*UntypedAccess::allocate_buffer)(count, size, view_of(initial), node);
             }));
           })
      .def("replicate",
           [](OwnedSystem& self, std::size_t count, std::size_t size, const InputArray& values) {
             return pair_of(waiting([&] {
               return (*self.*UntypedAccess::replicate_buffer)(count, size, view_of(values), true);
             }));
           })
      .def("adopt",
           [](OwnedSystem& self, std::uintptr_t data, std::size_t count, std::size_t size,
              std::size_t alignment) {
             return pair_of(waiting([&] {
               return (*self.*UntypedAccess::adopt_buffer)(pointer_to(data), count, size,
                                                           alignment);
             }));
           })
      .def("read_buffer",
           [](OwnedSystem& self, BufferPair buffer, const OutputArray& to) {
             waiting([&] { (*self.*UntypedAccess::read_buffer)(buffer_of(buffer), view_of(to)); });
           })
      .def("write_buffer",
           [](OwnedSystem& self, BufferPair buffer, const InputArray& from) {
             waiting(
                 [&] { (*self.*UntypedAccess::write_buffer)(buffer_of(buffer), view_of(from)); });
           })
      .def("release_buffer", [](OwnedSystem& self, BufferPair buffer) {
        waiting([&] { (*self.*UntypedAccess::release_buffer)(buffer_of(buffer)); });
      });
}

}  // namespace ringlet::detail::python
