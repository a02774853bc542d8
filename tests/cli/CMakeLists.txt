foreach(script run_changes run_emits run_emits_saved run_emits_slowly run_faults run_lines run_listens run_live run_names run_numbers run_stops)
  add_program_test(ringlet.${script} "${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh" "$<TARGET_FILE:ringlet-cli>")
endforeach()
add_test(NAME programs.ringlet.commands COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/commands.sh"
         "$<TARGET_FILE:ringlet-cli>" "$<IF:$<BOOL:${RINGLET_WITH_CUDA}>,ON,OFF>")
set_tests_properties(programs.ringlet.commands PROPERTIES TIMEOUT 150)
