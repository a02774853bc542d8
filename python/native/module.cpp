// The extension module's entry point, and the translation of the library's exceptions.
#include <ringlet/random.hpp>

#include "backend/generated_actor.hpp"
#include "bindings.hpp"
#include "support/type_name.hpp"

namespace ringlet::detail::python {
namespace {

nb::object text_of(std::string_view bytes) {
  return nb::steal(
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "replace"));
}

/// Raises the class of `ringlet._errors` that has the name of the error's own.
template <class... Details>
void raise_as_python(const Error& error, const Details&... details) {
  const std::string name = demangle(typeid(error).name());
  try {
    const nb::object exception = nb::module_::import_("ringlet._errors")
                                     .attr("from_native")(name.substr(name.rfind(':') + 1),
                                                          text_of(error.what()), details...);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  } catch (nb::python_error& interruption) {
    interruption.restore();
  }
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const ActorFailed& error) {
    raise_as_python(error, error.code(), text_of(error.text()));
  } catch (const MailboxFull& error) {
    raise_as_python(error, error.accepted());
  } catch (const Undeliverable& error) {
    raise_as_python(error, static_cast<int>(error.reason()));
  } catch (const CompileError& error) {
    raise_as_python(error, text_of(error.file()), error.line());
  } catch (const Error& error) {
    raise_as_python(error);
  }
}

void bind_random(nb::module_& module) {
  nb::class_<Random>(module, "Generator")
      .def("__init__",
           [](Random* self, const nb::bytes& state) {
             std::memcpy(static_cast<void*>(self), state.data(), sizeof(Random));
           })
      .def("state", [](const Random& self) { return copy_of(wire_bytes(self)); })
      .def("uniform", nb::overload_cast<>(&Random::uniform))
      .def("below", &Random::below<u64>)
      .def("normal", &Random::normal)
      .def("exponential", &Random::exponential)
      .def("poisson", &Random::poisson)
      .def("split", &Random::split);
}

}  // namespace
}  // namespace ringlet::detail::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares the parameter
NB_MODULE(_native, module) {
  namespace python = ringlet::detail::python;
  // Types and libraries last as long as the process, by design.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(python::translate_error);
  python::note_main_thread();
  ringlet::detail::expect_generated_actors();
  module.attr("version") = RINGLET_VERSION;

  python::bind_random(module);
  python::bind_types(module);
  python::SystemClass system = python::bind_system(module);
  python::bind_groups(system);
  python::bind_buffers(system);
  python::bind_sending(module, system);
  python::bind_bulk(module, system);
  python::bind_ports(module, system);
  python::bind_timelines(module, system);
  python::bind_metrics(module, system);
  python::bind_device(module, system);
}
