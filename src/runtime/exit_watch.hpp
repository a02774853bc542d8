// Ending the systems that use a GPU when the process exits.
//
// The NVIDIA driver shuts itself down as the process exits, which may be before the destructor of a
// System with static storage runs. So an exit handler ends each registered runtime while the driver
// still works.
#pragma once

namespace ringlet::detail {

class Runtime;

/// Registers the runtime with the exit handler. Call it once the runtime has started the driver.
void end_at_exit(Runtime& runtime);
/// Unregisters the runtime. If the exit handler is ending it, this waits until that is done.
void forget_at_exit(Runtime& runtime);

}  // namespace ringlet::detail
