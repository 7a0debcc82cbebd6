if(NOT (TARGET qg_engine))
  return()
endif()
qg_part(eval USES ask search)
