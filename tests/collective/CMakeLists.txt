add_suite(collective-tests columns_test.cpp combining_test.cpp reductions_test.cpp
  requests_test.cpp steps_test.cpp)
target_link_libraries(collective-tests PRIVATE ringlet_internals)
ringlet_add_actors(collective-tests ../actors/collective.hpp ../actors/requests.hpp)
