#include <cstdio>
#include <ringlet/cluster.hpp>

int main() {
  return ringlet::cluster::run([] { return std::puts("led") < 0 ? 1 : 0; });
}
