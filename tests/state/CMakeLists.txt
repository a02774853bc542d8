add_suite(state-tests constants_test.cpp containers_test.cpp growth_test.cpp heap_test.cpp keys_test.cpp
  order_book_test.cpp random_test.cpp saved_containers_test.cpp)
target_link_libraries(state-tests PRIVATE ringlet_internals)
ringlet_add_actors(state-tests ../actors/hoarders.hpp ../actors/growers.hpp
  "${PROJECT_SOURCE_DIR}/actors/order_book.hpp")
if(RINGLET_WITH_CUDA)
  target_sources(state-tests PRIVATE blocked_growth_test.cpp)
  target_link_libraries(state-tests PRIVATE ringlet_foreign_calls)
endif()
