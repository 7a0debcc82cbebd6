# The extension module, which `pip` builds through pyproject.toml. It holds the library's code itself.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

Python_add_library(querygate-python MODULE native.c)
# The stable ABI, so that one wheel serves every later Python.
target_compile_definitions(querygate-python PRIVATE Py_LIMITED_API=0x030A0000)
set_target_properties(querygate-python PROPERTIES OUTPUT_NAME _native.abi3)
target_link_libraries(querygate-python PRIVATE qg_ask qg_search)
target_link_options(querygate-python PRIVATE LINKER:--exclude-libs=ALL,--as-needed)
install(TARGETS querygate-python DESTINATION querygate COMPONENT python)

# The llama.cpp back end is loaded from beside it.
if(TARGET querygate-llama)
  add_dependencies(querygate-python querygate-llama)
  install(TARGETS querygate-llama DESTINATION querygate COMPONENT python)
  get_directory_property(private_llama DIRECTORY ${PROJECT_SOURCE_DIR}/src/model/llama DEFINITION prefix)
  if(private_llama)
    # A wheel cannot hold symbolic links, so each library goes in once, under the name it is loaded by.
    file(GLOB libraries ${private_llama}/lib/*.so.*)
    list(FILTER libraries INCLUDE REGEX "\\.so\\.[0-9]+$")
    foreach(library ${libraries})
      get_filename_component(name ${library} NAME)
      file(REAL_PATH ${library} file)
      install(FILES ${file} RENAME ${name} DESTINATION querygate COMPONENT python)
    endforeach()
    install(FILES ${PROJECT_BINARY_DIR}/llama-needs DESTINATION querygate COMPONENT python)
    install(FILES ${private_llama}/LICENSE RENAME LICENSE.llama.cpp DESTINATION querygate COMPONENT python)
  endif()
endif()
