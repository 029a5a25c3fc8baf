# Compiler settings for everything that we build.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla
  -Wno-unused-parameter -Wno-format-nonliteral -Wno-overlength-strings
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
if(MR_STRICT)
  add_compile_options(-Werror)
endif()
if(MR_SANITIZE)
  add_compile_options(-fsanitize=${MR_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${MR_SANITIZE})
else()
  # Link libgcc statically, so that jobs do not load it for one arithmetic helper.
  add_link_options(-static-libgcc)
endif()
if(MR_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
# Fewer mappings, and symbols bound once at the start, make each fork cheaper.
add_link_options(-Wl,--as-needed,-z,now)
include(CheckLinkerFlag)
check_linker_flag(C -Wl,-z,noseparate-code MR_JOINS_SEGMENTS)
if(MR_JOINS_SEGMENTS)
  add_link_options(-Wl,-z,noseparate-code)
endif()
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # Results must not depend on the machine. Arm's char is unsigned, and its compiler fuses a
  # multiplication with an addition, which rounds once.
  add_compile_options(-fsigned-char -ffp-contract=off)
endif()
