if(NOT (TARGET qg_engine))
  return()
endif()
qg_part(ask USES engine contract)
