cmake_minimum_required(VERSION 4.4)
project(kafka-retention VERSION 0.1.0 LANGUAGES C)

if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "GCC 16 or later is required; hack/build installs it")
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

add_compile_options(-Wall -Wextra -Werror -Wshadow -Wformat=2 -Wmissing-prototypes -Wvla
                    -fstack-protector-strong)
# Unlike gcc, clang warns when a table's row leaves out its last fields.
add_compile_options($<$<C_COMPILER_ID:Clang>:-Wno-missing-field-initializers>)
add_compile_definitions(_GNU_SOURCE KAFKA_RETENTION_VERSION="${PROJECT_VERSION}")
if(SANITIZE)
  add_compile_options(-fsanitize=${SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(CURL 8.23 REQUIRED)
find_package(OpenSSL 3.6 REQUIRED COMPONENTS Crypto)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET jansson>=2.15 yaml-0.1 libevent_extra libevent_core)
# librdkafka's pkg-config file asks for the development files of all that it links.
find_path(RDKAFKA_INCLUDE_DIR librdkafka/rdkafka.h REQUIRED)
find_library(RDKAFKA_LIBRARY rdkafka REQUIRED)

file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS common/*.c k8s/*.c controller/*.c)
list(FILTER SOURCES EXCLUDE REGEX "/controller/main\\.c$")
add_library(core STATIC ${SOURCES})
target_include_directories(core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(core SYSTEM PUBLIC ${RDKAFKA_INCLUDE_DIR})
target_link_libraries(core PUBLIC ${RDKAFKA_LIBRARY} CURL::libcurl OpenSSL::Crypto
                      PkgConfig::LIBRARIES Threads::Threads m)

add_executable(kafka-retention controller/main.c)
target_link_libraries(kafka-retention PRIVATE core)

include(GNUInstallDirs)
install(TARGETS kafka-retention)
# The names under which kubectl looks for a plugin, and for its completion.
foreach(LINK kubectl-kafka_retention kubectl_complete-kafka_retention)
  file(CREATE_LINK kafka-retention ${PROJECT_BINARY_DIR}/${LINK} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/${LINK} TYPE BIN)
endforeach()

option(BUILD_TESTING "Build the tests, which need cmocka" OFF)
if(BUILD_TESTING)
  enable_testing()
  add_library(no_public_suffixes OBJECT hack/no_public_suffixes.c) # for the linters
  add_subdirectory(tests)
endif()
