if(NOT (TARGET qg_gate))
  return()
endif()
qg_part(db USES gate PACKAGES libpq)
