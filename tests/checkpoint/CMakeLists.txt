add_suite(checkpoint-tests cut_test.cpp file_test.cpp move_test.cpp samples_test.cpp
  ../runtime/dedicated_blocks_test.cpp)
target_link_libraries(checkpoint-tests PRIVATE ringlet_internals)
ringlet_add_actors(checkpoint-tests
  ../actors/archive.hpp ../actors/herald.hpp ../actors/mill.hpp ../actors/versions.hpp)
