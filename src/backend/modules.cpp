#include "backend/modules.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <ringlet/error.hpp>

#include "backend/generated_actor.hpp"
#include "support/type_name.hpp"
#include "support/type_registry.hpp"

namespace ringlet::detail {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<const ActorModule*> modules;
  std::vector<TypeRegistration::Getter> types;
  std::atomic<bool> expects_generated = false;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace

ModuleRegistration::ModuleRegistration(ActorModule module) : module_(std::move(module)) {
  register_types(this, module_.types);
  const std::lock_guard lock{registry().mutex};
  registry().modules.push_back(&module_);
}

ModuleRegistration::~ModuleRegistration() {
  forget_types(this);
  const std::lock_guard lock{registry().mutex};
  std::erase(registry().modules, &module_);
}

TypeRegistration::TypeRegistration(Getter type) : type_(type) {
  const std::lock_guard lock{registry().mutex};
  registry().types.push_back(type);
}

TypeRegistration::~TypeRegistration() {
  const std::lock_guard lock{registry().mutex};
  registry().types.erase(std::find(registry().types.begin(), registry().types.end(), type_));
}

std::vector<const ActorType*> registered_types() {
  const std::lock_guard lock{registry().mutex};
  std::vector<const ActorType*> types;
  for (const TypeRegistration::Getter type : registry().types) types.push_back(&type());
  return types;
}

// Types in anonymous namespaces may share a name, so each gets an apostrophe for every earlier type
// of that name.
std::string portable_name(const ActorType& type) {
  const std::string name = demangle(type.identity.name());
  std::string marks;
  for (const ActorType* other : registered_types()) {
    if (other->identity == type.identity) break;
    if (demangle(other->identity.name()) == name) marks += '\'';
  }
  return name + marks;
}

const ActorType& type_named(const std::string& name) {
  for (const ActorType* type : registered_types()) {
    if (name.starts_with(demangle(type->identity.name())) && portable_name(*type) == name)
      return *type;
  }
  throw InvalidArgument{"there is no actor " + name + " here; load its library on every rank"};
}

void expect_generated_actors() { registry().expects_generated = true; }

bool expects_generated_actors() { return registry().expects_generated; }

std::vector<ActorModule> registered_modules() {
  const std::lock_guard lock{registry().mutex};
  std::vector<ActorModule> modules;
  for (const ActorModule* module : registry().modules) modules.push_back(*module);
  return modules;
}

}  // namespace ringlet::detail
