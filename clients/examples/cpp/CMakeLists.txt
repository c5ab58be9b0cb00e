cmake_minimum_required(VERSION 3.18)
project(therabot CXX)

find_package(gRPC CONFIG REQUIRED)

file(GLOB STUBS CONFIGURE_DEPENDS thera/v1/*.cc)
if(NOT STUBS)
  message(FATAL_ERROR "There are no stubs yet. Run: thera stubs cpp --out .")
endif()
# A bot needs none of these, and they would double the build's time.
list(FILTER STUBS EXCLUDE REGEX "/(tournament|league|submission|runner)\\.[a-z.]+$")

add_executable(bot bot.cc ${STUBS})
target_compile_features(bot PRIVATE cxx_std_17)
target_include_directories(bot PRIVATE .)
target_link_libraries(bot PRIVATE gRPC::grpc++)
# Most of the build's time goes on these headers, so read them once.
target_precompile_headers(bot PRIVATE <grpcpp/grpcpp.h> <google/protobuf/message.h>)
