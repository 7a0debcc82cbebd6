if(NOT (TARGET qg_engine))
  return()
endif()
qg_part(search USES engine contract)
