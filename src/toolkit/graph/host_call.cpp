#include "toolkit/graph/host_call.hpp"

#include <memory>
#include <thread>

#include "support/log.hpp"
#include "toolkit/cuda/handles.hpp"

namespace ringlet::detail {
namespace {

void run_host_call(void* call) {
  try {
    (*static_cast<HostCall*>(call))();
  } catch (const std::exception& error) {
    log().error("a graph's call threw: {}", error.what());
  } catch (...) {
    log().error("a graph's call threw something that is no std::exception");
  }
}

void destroy_host_call(void* call) { delete static_cast<HostCall*>(call); }

/// Destroying a user's function may call CUDA, which the driver's own thread must not do.
void destroy_on_new_thread(void* call) {
  try {
    std::thread{destroy_host_call, call}.detach();
  } catch (const std::system_error& error) {
    log().warn("a graph's function was not destroyed: {}", error.what());
  }
}

}  // namespace

CUDA_HOST_NODE_PARAMS give_to_graph(CUgraph graph, HostCall call) {
  const cuda::Driver& api = cuda::driver();
  auto owned = std::make_unique<HostCall>(std::move(call));
  CUuserObject object = nullptr;
  cuda::check(api.cuUserObjectCreate(&object, owned.get(), destroy_on_new_thread, 1,
                                     CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
              "giving a function to a graph");
  HostCall* given = owned.release();
  const CUresult result = api.cuGraphRetainUserObject(graph, object, 1, 0);
  api.cuUserObjectRelease(object, 1);
  cuda::check(result, "giving a function to a graph");
  return {run_host_call, given};
}

void enqueue_call(CUstream stream, HostCall call) {
  std::unique_ptr<HostCall> once;
  CUDA_HOST_NODE_PARAMS node{};
  if (CUgraph graph = cuda::capturing_graph(stream)) {
    node = give_to_graph(graph, std::move(call));
  } else {
    once = std::make_unique<HostCall>(std::move(call));
    node = {[](void* given) {
              run_host_call(given);
              destroy_host_call(given);
            },
            once.get()};
  }
  cuda::check(cuda::driver().cuLaunchHostFunc(stream, node.fn, node.userData),
              "putting a call in a stream");
  static_cast<void>(once.release());
}

}  // namespace ringlet::detail
