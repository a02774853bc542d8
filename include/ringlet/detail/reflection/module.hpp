// What the source that `ringlet_add_actors` generates hands to the runtime.
#pragma once

#include <ringlet/detail/reflection/actor_type.hpp>
#include <ringlet/detail/reflection/layout.hpp>
#include <string_view>
#include <vector>

namespace ringlet::detail {

/// Whether a ring kernel is for a system's only node, or for one of several.
enum class KernelKind { lone, linked };

/// One target's actors. The views refer to static data.
struct ActorModule {
  struct Actor {
    std::string_view name;  ///< As C++ source.
    std::string_view file;  ///< Where its RINGLET_ACTOR stands.
    const std::type_info* identity;
    Needs needs;
  };
  struct Header {
    std::string_view path;
    std::string_view text;
  };
  struct Cubin {
    int architecture;
    KernelKind kind;
    std::string_view image;
    bool recursive = false;  ///< The driver cannot tell how much stack it needs.
  };

  std::vector<Actor> actors{};  ///< In the order of their numbers in the cubins.
  std::vector<std::string_view> roots{};
  std::vector<Header> headers{};  ///< The roots and the user's headers that they include.
  std::vector<std::string_view> options{};
  std::vector<Cubin> cubins{};
  std::string_view problem{};  ///< Why the build could not list the actors, if it could not.
  /// The headers' types, each as `TypeDescription::stored` gives it.
  std::vector<std::string_view> types{};
};

template <class A>
ActorModule::Actor module_actor(std::string_view name, std::string_view file) {
  return {name, file, &typeid(A), needs_of<A>()};
}

/// While it lives, every System that starts on a GPU has the module's actors in its kernel.
class ModuleRegistration {
 public:
  explicit ModuleRegistration(ActorModule module);
  ~ModuleRegistration();
  ModuleRegistration(const ModuleRegistration&) = delete;
  ModuleRegistration& operator=(const ModuleRegistration&) = delete;

 private:
  ActorModule module_;
};

}  // namespace ringlet::detail
