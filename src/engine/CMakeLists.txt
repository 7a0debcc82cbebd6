if(NOT (TARGET qg_db AND TARGET qg_model))
  return()
endif()
qg_part(engine USES db model store)
