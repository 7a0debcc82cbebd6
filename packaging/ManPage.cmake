# Writes querygate.1, with each command as PROGRAM's own --help describes it.
cmake_minimum_required(VERSION 3.22)

execute_process(COMMAND ${PROGRAM} --help OUTPUT_VARIABLE overview COMMAND_ERROR_IS_FATAL ANY)
# A command's name is followed by its arguments, in capitals or brackets, or by a wide gap.
string(REGEX MATCHALL "\n  [a-z]+( [a-z]+)? " names "${overview}")

foreach(name ${names})
  separate_arguments(words UNIX_COMMAND "${name}")
  execute_process(COMMAND ${PROGRAM} ${words} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\\" "\\e" help "${help}")
  string(REGEX REPLACE "\n([.'])" "\n\\\\&\\1" help "${help}")
  string(REGEX REPLACE "Usage:\n  ([^\n]*)" ".SS \\1" help "${help}")
  string(REGEX REPLACE " \\[OPTION[^]]*\\]|Help Options:\n[^\n]*\n|Application Options:\n" "" help "${help}")
  string(REGEX REPLACE "\n+  (-([^ \n]| [^ \n])+)  +" "\n.TP\n.B \\1\n" help "${help}")
  string(REGEX REPLACE "\n\n+" "\n" help "${help}")
  string(REPLACE "-" "\\-" help "${help}")
  string(APPEND COMMANDS "${help}")
endforeach()

string(STRIP "${COMMANDS}" COMMANDS)
configure_file(${CMAKE_CURRENT_LIST_DIR}/querygate.1.in querygate.1 @ONLY)
file(TOUCH querygate.1)
