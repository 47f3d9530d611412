find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(HIGHWAYHASH_INCLUDE_DIR highwayhash/sip_hash.h REQUIRED)
find_path(RE2_INCLUDE_DIR re2/re2.h REQUIRED)
find_library(FARMHASH_LIBRARY farmhash REQUIRED)
find_library(RE2_LIBRARY re2 REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

tenon_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
if(TENON_IMAGE_CODECS)
  find_package(GIF REQUIRED)
  find_package(JPEG REQUIRED)
  find_package(PNG REQUIRED)
  set(codec_libraries GIF::GIF JPEG::JPEG PNG::PNG)
else()
  list(FILTER sources EXCLUDE REGEX "/image/codecs/[^/]+$")
  set_source_files_properties(image/register.cc PROPERTIES COMPILE_DEFINITIONS TENON_NO_IMAGE_CODECS)
endif()

add_library(tenon_ops OBJECT ${sources})
tenon_configure_runtime(tenon_ops)
target_include_directories(tenon_ops SYSTEM PRIVATE
  ${HIGHWAY_INCLUDE_DIR} ${HIGHWAYHASH_INCLUDE_DIR} ${PROTOZERO_INCLUDE_DIR} ${RE2_INCLUDE_DIR})
target_compile_definitions(tenon_ops PRIVATE
  # Only the targets in simd/target.h, and nothing that would need libhwy.
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)"
  HWY_IS_DEBUG_BUILD=0
  EIGEN_DONT_PARALLELIZE)
target_link_libraries(tenon_ops
  PUBLIC tenon_batching
  PRIVATE absl::flat_hash_map absl::str_format absl::strings absl::synchronization
          $<BUILD_INTERFACE:Eigen3::Eigen> ${FARMHASH_LIBRARY} ${UNISTRING_LIBRARY} ${RE2_LIBRARY}
          ${codec_libraries})
