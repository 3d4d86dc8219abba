pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Code that several tests share: builders, and the model of Kafka that the simulator runs.
file(GLOB SUPPORT CONFIGURE_DEPENDS support/*.c sim/*.c)
add_library(test_support STATIC ${SUPPORT})
target_link_libraries(test_support PUBLIC core)

file(GLOB_RECURSE UNIT_TESTS CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${UNIT_TESTS})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

# Small programs through which the end-to-end tests and the benchmark reach one module.
file(GLOB DRIVERS CONFIGURE_DEPENDS drivers/*.c)
foreach(source ${DRIVERS})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
endforeach()

add_subdirectory(fuzz)
