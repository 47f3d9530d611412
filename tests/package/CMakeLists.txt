set(shared_libraries $<TARGET_FILE:tenon_c>)
if(BUILD_SHARED_LIBS)
  list(APPEND shared_libraries $<TARGET_FILE:tenon_api>)
endif()
add_test(NAME shared_library
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/shared_library_test.sh ${shared_libraries})

if(TENON_INSTALL AND TENON_BUILD_COMPILER)
  add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR})
endif()
