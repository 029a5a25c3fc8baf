file(GLOB sources CONFIGURE_DEPENDS
  plan/*.c codegen/*.c functions/*.c planner/*.c steps/*.c sql/*.c pig/*.c)
add_library(mr_query STATIC ${sources})
target_link_libraries(mr_query PUBLIC mr_base m)

# Generated jobs include these headers and take what they call from this library, so a compiled step
# is one file that any node can load.
file(GLOB sources CONFIGURE_DEPENDS runtime/*.c)
add_library(mr_query_runtime STATIC ${sources})
target_link_libraries(mr_query_runtime PUBLIC mr_base)
mr_use(libpcre2-8)
mr_use(libcrypto)
mr_use(zlib)
target_link_libraries(mr_query_runtime
  PRIVATE PkgConfig::libpcre2-8 PkgConfig::libcrypto PkgConfig::zlib)
target_include_directories(mr_query_runtime PRIVATE ../plugins)
target_sources(mr_query_runtime PRIVATE
  $<TARGET_OBJECTS:mr_base> ../plugins/common/json/json.c ../plugins/common/json/json_scan.c
  ../plugins/common/text/base64.c ../plugins/common/text/java_pattern.c
  ../plugins/common/text/pig_numbers.c ../plugins/common/files/file_window.c
  ../plugins/common/sequence/sequence_header.c
  ../plugins/common/time/hive_time.c ../plugins/common/time/time_zone.c
  ../plugins/common/writables/sort_key.c)
set_target_properties(mr_query_runtime PROPERTIES
  OUTPUT_NAME mrquery ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${MR_PLUGIN_DIR})
install(TARGETS mr_query_runtime ARCHIVE DESTINATION ${MR_PLUGIN_DIR})

set(headers ${MR_PLUGIN_DIR}/include/query)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${headers})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/runtime ${PROJECT_BINARY_DIR}/${headers}/runtime SYMBOLIC)
install(DIRECTORY runtime DESTINATION ${headers} FILES_MATCHING PATTERN "*.h")
