# tenon_tcmalloc gives an executable TCMalloc. Libraries never link it: the host chooses its own.
include_guard(GLOBAL)

add_library(tenon_tcmalloc INTERFACE)
# Sanitizers bring their own allocator.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  find_library(TCMALLOC_LIBRARY tcmalloc_minimal REQUIRED)
  target_link_libraries(tenon_tcmalloc INTERFACE ${TCMALLOC_LIBRARY})
endif()
