// Which upgrade a restore applies, for files that other versions of a program wrote.
#include "actors/described.hpp"
#include "runtime/checkpoint/image_file.hpp"
#include "support/backends.hpp"
#include "support/log_capture.hpp"
#include "support/scratch.hpp"

namespace described {
namespace {

using namespace test;
using ringlet::detail::TypeDescription;

enum class FewerStatuses : std::uint8_t { held, open };
enum class MoreStatuses : std::uint8_t { held, open, shipped, lost };

/// Its upgrade multiplies the price by `Factor`, which shows that it ran.
template <int Factor, class Status = Parcel::Status>
struct Old {
  Status status;
  std::int32_t price;
};
/// The program has no upgrade from this one.
using Forgotten = Old<1>;

struct WithCost {
  Parcel::Status status;
  std::int32_t cost;
};

template <int Factor, class Status = Parcel::Status>
ringlet::Upgrade times() {
  return ringlet::upgrade<Old<Factor, Status>>(
      [](const Old<Factor, Status>& old) { return Parcel{.price = old.price * Factor}; });
}

ringlet::Upgrade from_cost() {
  return ringlet::upgrade<WithCost>([](const WithCost& old) { return Parcel{.price = -old.cost}; });
}

template <class T>
TypeDescription stored_type(const std::string& name = {}) {
  TypeDescription type = TypeDescription::of(ringlet::detail::stored_layout<T>());
  if (!name.empty()) type.name = name;
  return type;
}

class ParcelFile {
 public:
  /// It has one parcel with a price of 5.
  explicit ParcelFile(const ringlet::Options& options) : options_(options) {
    ringlet::System system{options_};
    system.remember("parcels", system.spawn<Parcel>(1, Parcel{.price = 5}));
    system.checkpoint(path_);
  }

  /// As a program writes it whose Parcel has the fields of Fields, and which has those upgrades.
  template <class Fields>
  void rewrite(std::vector<TypeDescription> upgrades = {}) {
    ringlet::detail::Image image = ringlet::detail::read_image(path_);
    image.types.at(0).state = stored_type<Fields>(image.types.at(0).state.name);
    image.types.at(0).upgraded_from = std::move(upgrades);
    ringlet::detail::write_image(path_, image);
  }

  /// Restores it and saves it again.
  std::int32_t price_after(const std::vector<ringlet::Upgrade>& upgrades) {
    ringlet::System system{options_};
    system.restore(path_, upgrades);
    system.checkpoint(path_);
    return system.states(system.recall<ringlet::Group<Parcel>>("parcels"))[0].price;
  }

  void expect_refusal(const std::vector<ringlet::Upgrade>& upgrades, const char* cause) {
    EXPECT_THAT([&] { price_after(upgrades); },
                ThrowsMessage<ringlet::CheckpointError>(HasSubstr(cause)));
  }

 private:
  ringlet::Options options_;
  ScratchFolder folder_;
  std::filesystem::path path_ = folder_.path() / "file";
};

RINGLET_SUITE(Upgrades, cpu, cuda);

TEST_P(Upgrades, OneWithTheActorsOwnFieldsConvertsOnlyAnOldProgramsStatesAndOnlyOnce) {
  ParcelFile file{options()};
  EXPECT_EQ(file.price_after({times<100>()}), 5) << "this program has the upgrade";
  file.rewrite<Parcel>();
  EXPECT_EQ(file.price_after({times<7, FewerStatuses>()}), 5);
  const LogCapture log;
  const auto reports_a_skip = testing::Contains(HasSubstr("so it is not run"));
  EXPECT_EQ(file.price_after({times<100>()}), 500);
  EXPECT_THAT(log.lines(), testing::Not(reports_a_skip));
  EXPECT_EQ(file.price_after({times<100>()}), 500);
  EXPECT_THAT(log.lines(), reports_a_skip);
}

TEST_P(Upgrades, AnOldTypesEnumerationMayHaveGrown) {
  ParcelFile file{options()};
  file.rewrite<Parcel>();
  EXPECT_EQ(file.price_after({times<7, MoreStatuses>()}), 35);
  file.rewrite<Parcel>();
  EXPECT_EQ(file.price_after({times<7, MoreStatuses>(), times<10>()}), 350);
}

TEST_P(Upgrades, ConvertedStatesArePastAllOfTheProgramsUpgrades) {
  ParcelFile file{options()};
  file.rewrite<WithCost>();
  EXPECT_EQ(file.price_after({from_cost()}), -5);
  EXPECT_EQ(file.price_after({times<100>()}), -5);
}

TEST_P(Upgrades, OfTwoWithTheSameFieldsTheFileMustTellWhich) {
  ParcelFile file{options()};
  file.rewrite<Parcel>();
  file.expect_refusal({times<100>(), times<10>()}, "both take the stored fields");
  file.rewrite<Parcel>({stored_type<Old<100>>()});
  EXPECT_EQ(file.price_after({times<100>(), times<10>()}), 50);
  file.rewrite<WithCost>({stored_type<Old<100>>()});
  file.expect_refusal({times<100>()}, "past the upgrade from");
  EXPECT_EQ(file.price_after({times<10>(), times<100>()}), 500);
}

TEST_P(Upgrades, AReusedNameWithOtherFieldsIsAnotherUpgrade) {
  ParcelFile file{options()};
  file.rewrite<Parcel>({stored_type<WithCost>(stored_type<Old<100>>().name)});
  EXPECT_EQ(file.price_after({times<100>()}), 500);
}

TEST_P(Upgrades, OneThatMayHaveBeenRenamedDoesNotConvertAgain) {
  ParcelFile file{options()};
  file.rewrite<Parcel>({stored_type<Forgotten>()});
  file.expect_refusal({times<100>()}, "Old<1, described::Parcel::Status> again");
}

}  // namespace
}  // namespace described
