// For the command's own actors, which it compiles for a GPU only when it runs.
#pragma once

/// Compiles the code that follows `name`, and keeps it as a header's text for NVRTC in `name`.
#define RINGLET_CLI_WITH_TEXT(name, ...) \
  __VA_ARGS__                            \
  inline constexpr const char* name = "#include <ringlet/actor.hpp>\n" #__VA_ARGS__;
