# A project that is set up for g++, as a user has it before adopting Tweto.
cmake_minimum_required(VERSION 3.16)
project(adopter C CXX)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wlogical-op -Werror)

add_subdirectory(models)
add_executable(sim main.cpp compiler.c)
target_link_libraries(sim models)
add_executable(bystander bystander.c compiler.c)

if(WITH_TWETO)
  find_package(Tweto 0.1 REQUIRED)
  tweto_enable(sim adopter::models)
endif()

if(RULE_LAUNCHER)
  set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "${RULE_LAUNCHER}")
endif()
