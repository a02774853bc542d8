// Its only actors are those of the generated unit, which nvcc compiled.
#include <ringlet/ringlet.hpp>

#define BONUS 100
#include "../described.hpp"

ringlet::System launch_shop(const ringlet::Options& options);

int main() {
  ringlet::System system = launch_shop({});
  const described::Add add{5};
  const bool right = system.ask(system.spawn<described::Scaler<3>>(9)[8], add).get() == 115 &&
                     system.ask(system.spawn<described::Summer>(1)[0], add).get() == 6;
  return right ? 0 : 1;
}
