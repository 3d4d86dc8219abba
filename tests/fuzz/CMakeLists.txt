# Each target is built with LIBFUZZER for hack/fuzz. Otherwise its seeds are a test, and so is each
# input in findings/, which once made it fail.
option(LIBFUZZER "Link the fuzz targets with libFuzzer, which needs clang" OFF)

add_library(fuzz_support STATIC fuzz.c mutate.c)
add_library(fuzz_engine OBJECT engine.c)
add_library(fuzz_replay OBJECT replay.c)
foreach(library fuzz_support fuzz_engine fuzz_replay)
  target_link_libraries(${library} PUBLIC test_support)
endforeach()

file(GLOB TARGETS CONFIGURE_DEPENDS targets/*.c)
foreach(source ${TARGETS})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  if(LIBFUZZER)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_engine -fsanitize=fuzzer)
  else()
    target_link_libraries(fuzz_${name} PRIVATE fuzz_replay)
    file(GLOB seeds CONFIGURE_DEPENDS seeds/${name}/*)
    add_test(NAME fuzz_${name} COMMAND fuzz_${name} --seeds ${seeds}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    file(GLOB findings CONFIGURE_DEPENDS findings/${name}/*)
    foreach(finding ${findings})
      get_filename_component(label ${finding} NAME_WE)
      add_test(NAME fuzz_${name}_${label} COMMAND fuzz_${name} ${finding}
               WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    endforeach()
  endif()
endforeach()
target_link_options(fuzz_ledger PRIVATE -Wl,--wrap=k8s_get)
