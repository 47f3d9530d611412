# cmake --install, the CMake and pkg-config packages, and the .deb.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenon)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR}
  OUTPUT_VARIABLE bin_to_lib)

# Installs the targets in the further arguments as the package's `component`.
function(tenon_install component)
  install(TARGETS ${ARGN} EXPORT tenon-${component} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT tenon-${component} NAMESPACE tenon:: DESTINATION ${package_folder})
endfunction()

set(headers_not_built "")
if(NOT TENON_BUILD_COMPILER)
  set(headers_not_built PATTERN compiler.h EXCLUDE)
endif()
install(DIRECTORY include/tenon TYPE INCLUDE ${headers_not_built})

# Of a static library's parts, only the lists of what they link are installed.
set(runtime_parts tenon_runtime tenon_batching tenon_ops)
tenon_install(runtime tenon_api tenon_headers tenon_plugin_host ${runtime_parts})
install(TARGETS tenon_c)
set(libraries tenon_api tenon_c)
if(TENON_BUILD_COMPILER)
  if(BUILD_SHARED_LIBS)
    tenon_install(compiler tenon_compiler_shared)
    list(APPEND libraries tenon_compiler_shared)
  else()
    tenon_install(compiler tenon_compiler tenon_mlir tenon_protos)
  endif()
  install(TARGETS tenon tenon-opt)
  set_target_properties(tenon tenon-opt PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
# An Abseil from outside the system's folders is still found.
set_target_properties(${libraries} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
if(BUILD_SHARED_LIBS)
  set_target_properties(${libraries} PROPERTIES INSTALL_RPATH $ORIGIN)
  if(TENON_BUILD_COMPILER)
    set_target_properties(tenon tenon-opt PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
  endif()
endif()

if(NOT BUILD_SHARED_LIBS)
  set(runtime_packages TBB Threads)
  if(TENON_IMAGE_CODECS)
    list(APPEND runtime_packages GIF JPEG PNG)
  endif()
  set(compiler_packages FlatBuffers Protobuf Snappy)
endif()
configure_package_config_file(cmake/tenonConfig.cmake.in tenonConfig.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(tenonConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tenonConfig.cmake ${PROJECT_BINARY_DIR}/tenonConfigVersion.cmake
  DESTINATION ${package_folder})

# pkg-config. The paths are relative to the file, so that the prefix may move.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
  OUTPUT_VARIABLE lib_to_include)
get_target_property(pc_requires tenon_headers INTERFACE_LINK_LIBRARIES)
if(NOT BUILD_SHARED_LIBS)
  foreach(part tenon_api ${runtime_parts})
    get_target_property(linked ${part} LINK_LIBRARIES)
    list(APPEND pc_requires ${linked})
  endforeach()
  set(pc_libs "-ltbb -lfarmhash -lunistring -lre2 -pthread -ldl")
  if(TENON_IMAGE_CODECS)
    string(APPEND pc_libs " -lgif -ljpeg -lpng")
  endif()
endif()
list(FILTER pc_requires INCLUDE REGEX "^absl::")
list(TRANSFORM pc_requires REPLACE "::" "_")
list(REMOVE_DUPLICATES pc_requires)
list(JOIN pc_requires " " pc_requires)
foreach(file tenon.pc tenon-runtime.pc)
  configure_file(cmake/${file}.in ${file} @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The Tenon authors" CACHE STRING "The .deb's maintainer")
  set(CPACK_PACKAGE_DESCRIPTION "The tools, the runtime's C and C++ libraries, and their headers.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # dpkg-shlibdeps adds what running needs. These are for building against tenon::runtime,
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libabsl-dev)
  if(NOT BUILD_SHARED_LIBS)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS
      ", libfarmhash-dev, libre2-dev, libtbb-dev, libunistring-dev")
    if(TENON_IMAGE_CODECS)
      string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libgif-dev, libjpeg-dev, libpng-dev")
    endif()
    # and these against tenon::compiler.
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS
      "libflatbuffers-dev, libisal-dev, libmlir-22-dev, libprotobuf-dev, libsnappy-dev, llvm-22-dev")
  endif()
  include(CPack)
endif()
