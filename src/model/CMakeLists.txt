qg_part(model USES base)
target_link_libraries(qg_model PUBLIC ${CMAKE_DL_LIBS})
add_subdirectory(llama)
