// usage: write-unit HEADER OUTPUT
#include <fstream>
#include <ringlet/gpu/generator.hpp>

#define BONUS 100
#include "../described.hpp"

int main(int argc, char** argv) {
  namespace gpu = ringlet::gpu;
  if (argc != 3) return 2;
  const gpu::CompileRequest unit = gpu::generate(
      {gpu::describe<described::Scaler<3>>(argv[1]), gpu::describe<described::Summer>(argv[1])},
      {.unit = "shop",
       .host_wrapper = true,
       .compile = {.defines = {{"BONUS", std::to_string(BONUS)}}}});
  return std::ofstream{argv[2]} << unit.source ? 0 : 1;
}
