add_suite(timeline-tests calendar_test.cpp errors_test.cpp order_test.cpp queueing_test.cpp runs_test.cpp
  sources_test.cpp tangle_test.cpp)
ringlet_add_actors(timeline-tests ../actors/tangle.hpp ../actors/timekeepers.hpp)
