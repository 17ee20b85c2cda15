# find_package(Tweto) provides:
#
#   tweto_enable(TARGET...)  Compiles and links these targets, and no others, with Tweto's wrappers.
#                            Name the executable and each library of models.
#   Tweto_EXECUTABLE         The tweto command.

if(CMAKE_VERSION VERSION_LESS 3.21)
  set(Tweto_FOUND FALSE)
  set(Tweto_NOT_FOUND_MESSAGE
      "tweto_enable needs CMake 3.21. With an older one, set CXX=tweto-cxx and CC=tweto-cc.")
  return()
endif()

get_filename_component(_tweto_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT EXISTS "${Tweto_EXECUTABLE}")
  unset(Tweto_EXECUTABLE CACHE)
endif()
find_program(Tweto_EXECUTABLE tweto HINTS "${_tweto_prefix}/bin" "${_tweto_prefix}")
unset(_tweto_prefix)
if(NOT Tweto_EXECUTABLE)
  set(Tweto_FOUND FALSE)
  set(Tweto_NOT_FOUND_MESSAGE "The tweto command is missing: put its folder on PATH.")
  return()
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

# Checks each target now, and changes it once the whole project has been read.
function(tweto_enable)
  if(NOT ARGN)
    message(FATAL_ERROR "tweto_enable: name at least one target")
  endif()
  foreach(target IN LISTS ARGN)
    if(NOT TARGET "${target}")
      message(FATAL_ERROR "tweto_enable: ${target} is not a target")
    endif()
    get_target_property(aliased "${target}" ALIASED_TARGET)
    if(aliased)
      set(target "${aliased}")
    endif()
    get_target_property(is_imported "${target}" IMPORTED)
    get_target_property(type "${target}" TYPE)
    if(is_imported OR type STREQUAL "UTILITY")
      message(FATAL_ERROR "tweto_enable: this project does not compile ${target}")
    endif()
    # A header-only library is compiled as part of the targets that use it.
    if(type STREQUAL "INTERFACE_LIBRARY")
      continue()
    endif()
    get_target_property(is_enabled "${target}" TWETO_ENABLED)
    if(NOT is_enabled)
      set_property(TARGET "${target}" PROPERTY TWETO_ENABLED TRUE)
      # The project may yet set launchers and options of its own.
      cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==]
                                CALL _tweto_apply [==[${target}]==])")
    endif()
  endforeach()
endfunction()

# Puts the wrappers in the commands of one target.
function(_tweto_apply target)
  # A rule's launcher would come first and take `tweto` for the compiler, so it joins the others.
  get_property(rule TARGET "${target}" PROPERTY RULE_LAUNCH_COMPILE)
  if(NOT rule)
    get_target_property(folder "${target}" SOURCE_DIR)
    get_property(rule DIRECTORY "${folder}" PROPERTY RULE_LAUNCH_COMPILE)
  endif()
  if(NOT rule)
    get_property(rule GLOBAL PROPERTY RULE_LAUNCH_COMPILE)
  endif()
  set(outer)
  if(rule MATCHES "^[^<]+$")
    separate_arguments(outer UNIX_COMMAND "${rule}")
    set_property(TARGET "${target}" PROPERTY RULE_LAUNCH_COMPILE "")
  endif()
  _tweto_launch("${target}" C tweto-cc ${outer})
  _tweto_launch("${target}" CXX tweto-cxx ${outer})

  # Make rebuilds an object when its flags change, but not when its launcher does.
  execute_process(COMMAND "${Tweto_EXECUTABLE}" --version OUTPUT_VARIABLE version
                  COMMAND_ERROR_IS_FATAL ANY)
  string(MD5 stamp "${version}")
  target_compile_definitions("${target}" PRIVATE "TWETO_BUILD_${stamp}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${Tweto_EXECUTABLE}")

  # The link compiles Tweto's runtime, against the SystemC headers that the target uses.
  # "." keeps the list from being empty. A test would use up the inherited folders, which CMake
  # gives only once in an expression.
  set(folders ".$<SEMICOLON>$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  target_link_options("${target}" PRIVATE "-I$<JOIN:${folders},$<SEMICOLON>-I>")

  _tweto_variable(family "${target}" CMAKE_CXX_COMPILER_ID)
  if(NOT family STREQUAL "Clang")
    # The project chose its warnings for another compiler, and clang's must not stop the build.
    set(options -Wno-error -Wno-unknown-warning-option -Wno-ignored-optimization-argument)
    list(JOIN options "$<SEMICOLON>" options)
    target_compile_options("${target}" PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${options}>")
    # That compiler's options for LTO and for modules mean nothing to clang.
    set_property(TARGET "${target}" PROPERTY CXX_SCAN_FOR_MODULES OFF)
    foreach(suffix "" _DEBUG _RELEASE _RELWITHDEBINFO _MINSIZEREL)
      set_property(TARGET "${target}" PROPERTY INTERPROCEDURAL_OPTIMIZATION${suffix} OFF)
    endforeach()
  endif()
endfunction()

# The remaining arguments go in front of the target's own compiler launcher.
function(_tweto_launch target language wrapper)
  _tweto_variable(compiler "${target}" CMAKE_${language}_COMPILER)
  if(NOT compiler)
    return()
  endif()
  # With CXX="ccache g++", the compiler is the second word.
  _tweto_variable(rest "${target}" CMAKE_${language}_COMPILER_ARG1)
  if(rest MATCHES "^ *([^- ][^ ]*)")
    set(compiler "${CMAKE_MATCH_1}")
  endif()
  get_filename_component(tweto "${Tweto_EXECUTABLE}" REALPATH)
  cmake_path(REPLACE_FILENAME tweto "${wrapper}" OUTPUT_VARIABLE wrapper)
  set(launch "${tweto}" launch --replace "${compiler}" --with "${wrapper}" --)

  get_property(own TARGET "${target}" PROPERTY ${language}_COMPILER_LAUNCHER)
  set_property(TARGET "${target}" PROPERTY ${language}_COMPILER_LAUNCHER ${launch} ${ARGN} ${own})
  get_property(own TARGET "${target}" PROPERTY ${language}_LINKER_LAUNCHER)
  set_property(TARGET "${target}" PROPERTY ${language}_LINKER_LAUNCHER ${launch} ${own})
endfunction()

# A variable as the target's own folder sees it.
function(_tweto_variable result target name)
  get_target_property(folder "${target}" SOURCE_DIR)
  get_directory_property(value DIRECTORY "${folder}" DEFINITION "${name}")
  set("${result}" "${value}" PARENT_SCOPE)
endfunction()

cmake_policy(POP)
