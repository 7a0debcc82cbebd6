if(NOT TARGET qg_engine)
  return()
endif()
qg_part(setup USES engine)
