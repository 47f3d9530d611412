# The package is put together in <build>/python/tenon. The install component `python` is the wheel's
# contents.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module GLOBAL)
find_path(PYBIND11_INCLUDE_DIR pybind11/pybind11.h REQUIRED)

tenon_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/core)
Python_add_library(tenon_python MODULE WITH_SOABI ${sources})
tenon_configure(tenon_python)
tenon_export_only(tenon_python ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(tenon_python SYSTEM PRIVATE ${PYBIND11_INCLUDE_DIR})
target_link_libraries(tenon_python PRIVATE tenon_compiler)
# Unlike RUNPATH, RPATH also serves the libraries that ours need.
target_link_options(tenon_python PRIVATE LINKER:--disable-new-dtags)
set_target_properties(tenon_python PROPERTIES
  OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tenon
  CXX_VISIBILITY_PRESET hidden
  INSTALL_RPATH $ORIGIN/libs)

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tenon/*.py* tenon/py.typed)
foreach(file IN LISTS files)
  configure_file(${file} ${file} COPYONLY)
endforeach()

install(FILES ${files} DESTINATION tenon COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS tenon_python DESTINATION tenon COMPONENT python EXCLUDE_FROM_ALL)
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES MODULES $<TARGET_FILE:tenon_python> RESOLVED_DEPENDENCIES_VAR needed
    PRE_EXCLUDE_REGEXES "^(ld-linux.*|libc|libm|libgcc_s|libstdc\\+\\+)\\.so")
  file(MAKE_DIRECTORY ${CMAKE_INSTALL_PREFIX}/tenon/libs)
  foreach(library IN LISTS needed)
    # A wheel holds no links, so each is copied to the name that the loader asks for.
    cmake_path(GET library FILENAME name)
    file(COPY_FILE ${library} ${CMAKE_INSTALL_PREFIX}/tenon/libs/${name})
  endforeach()
]] COMPONENT python EXCLUDE_FROM_ALL)
