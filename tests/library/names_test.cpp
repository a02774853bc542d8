#include "support/backends.hpp"

// Its macros would break GoogleTest's headers.
#include "names.hpp"

namespace {

using namespace test;

RINGLET_SUITE(Names, cpu, cuda);

TEST_P(Names, MayBeBeyondAsciiOrMacrosOfOneLetter) {
  ringlet::System system{options()};
  const auto counter = system.spawn<names::Zähler>(1)[0];
  EXPECT_EQ(system.ask(counter, names::Maß{"\"ü", 3}).get(), 10 + 3 + N);
}

}  // namespace
