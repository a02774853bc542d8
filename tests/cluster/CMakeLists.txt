set(mpirun "${CMAKE_CURRENT_SOURCE_DIR}/mpirun.sh" "${MPIEXEC_EXECUTABLE}")
set(probe "${CMAKE_CURRENT_SOURCE_DIR}/../examples/on_backend.sh" "$<TARGET_FILE:small-kernel-tests>")

foreach(member cluster-member cluster-member-wider)
  add_executable(${member} member.cpp)
  target_link_libraries(${member} PRIVATE ringlet::cluster)
  target_compile_options(${member} PRIVATE -O0)
endforeach()
target_compile_definitions(cluster-member-wider PRIVATE WIDER)
add_test(NAME cluster.jobs COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/jobs.sh"
         "$<TARGET_FILE:cluster-member>" "$<TARGET_FILE:cluster-member-wider>" ${mpirun})
add_test(NAME cluster.clocks COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/clocks.sh"
         "$<TARGET_FILE:cluster-member>" ${mpirun})

set(network "${CMAKE_CURRENT_SOURCE_DIR}/network.sh")
add_test(NAME cluster.network.delay COMMAND "${network}" delay "$<TARGET_FILE:bank>" ${mpirun})
add_test(NAME cluster.network.cut COMMAND "${network}" cut "$<TARGET_FILE:cluster-member>" ${mpirun})

# These tests are left out because they are very long, or need an ordinary buffer on every node, a
# lone node, or a process that sleeps or forks.
set(unfit "Teams.TheyFillBuffers*:Buffers.*:Floods.WithNoCap*:SmallGpus.*:Neighbours.TheyDo*:*.AParkedSystemWakes*:*.AFarOffOneKeepsNo*:ManyTimers.*:Reuse.*:Steps.Quiet*:Steps.AWait*:ReductionMemory.*:Reductions.FloatsHave*:Reductions.OneWhose*")

set(suites behaviour checkpoint collective model packed state timeline)
list(TRANSFORM suites APPEND -tests OUTPUT_VARIABLE suite_programs)

add_executable(hosts-tests checkpoints_test.cpp collective_calls_test.cpp hosts_main.cpp hosts_test.cpp
  timelines_test.cpp)
set_target_properties(hosts-tests PROPERTIES UNITY_BUILD ON)
target_compile_options(hosts-tests PRIVATE -Og)
target_compile_definitions(hosts-tests PRIVATE $<$<BOOL:${RINGLET_WITH_CUDA}>:RINGLET_TEST_CUDA>)
target_link_libraries(hosts-tests PRIVATE ringlet::cluster ringlet_internals test_backends)
ringlet_add_actors(hosts-tests ../actors/ranks.hpp ../actors/timekeepers.hpp)

# What the tests of the CPU backend run.
add_custom_target(cluster-programs)
add_dependencies(cluster-programs
  cluster-member cluster-member-wider bank fat-tree nexmark phold shortest-paths fault-tests hosts-tests ${suite_programs})

set(backends cpu cuda)
set(rank_counts 4 2)
foreach(backend ranks IN ZIP_LISTS backends rank_counts)
  set(same_answer ${probe} ${backend} ${backend} "${CMAKE_CURRENT_SOURCE_DIR}/same_answer.sh" ${ranks})
  add_test(NAME cluster.bank/${backend}
    COMMAND ${same_answer} "^(balances|restarts) .*" "$<TARGET_FILE:bank>" -- ${mpirun})
  add_test(NAME cluster.shortest-paths/${backend}
    COMMAND ${same_answer} ".* equal to Dijkstra" "$<TARGET_FILE:shortest-paths>" --check power-law --size 200000 -- ${mpirun})
  add_test(NAME cluster.fat-tree/${backend}
    COMMAND ${same_answer} ".* drops$" "$<TARGET_FILE:fat-tree>" --k 4 --flows 30 --check -- ${mpirun})
  add_test(NAME cluster.nexmark/${backend}
    COMMAND ${same_answer} "[0-9]+ rows, equal" "$<TARGET_FILE:nexmark>" --records 100000 --rate 5000 -- ${mpirun})
  add_test(NAME cluster.phold/${backend}
    COMMAND ${same_answer} "^events .*" "$<TARGET_FILE:phold>" 1000 4 100 1000 90 20000 1 -- ${mpirun})
  add_test(NAME cluster.overruns/${backend}
    COMMAND ${probe} ${backend} ${backend} ${mpirun} -n 2 "$<TARGET_FILE:fault-tests>"
            "--gtest_filter=Overruns.AreReportedByName*/${backend}:Overruns.AreNotFound*/${backend}")
  add_test(NAME cluster.hosts/${backend}
    COMMAND ${probe} ${backend} ${backend} ${mpirun} -n 3 "$<TARGET_FILE:hosts-tests>" "--gtest_filter=*/${backend}*")
  foreach(suite IN LISTS suites)
    add_test(NAME cluster.${suite}/${backend}
      COMMAND ${probe} ${backend} ${backend} ${mpirun} -n 2 "$<TARGET_FILE:${suite}-tests>"
              "--gtest_filter=*/${backend}:Nodes.*/${backend}_x?:Moves.*/${backend}_x?*:LiveMoves.Copy*/${backend}_x?-${unfit}")
  endforeach()
endforeach()

get_property(tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${tests} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 LABELS cluster)
