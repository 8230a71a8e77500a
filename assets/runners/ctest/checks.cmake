# Adds programs for check files that the project's own CMake files do not list. tieoff writes the calls of
# tieoff_add_check into added.cmake, and they run once the project has defined all its targets.
include_guard(GLOBAL)

function(tieoff_add_check name title model framework sources libraries)
  add_executable(${name} ${sources})
  if(model)
    foreach(property LINK_LIBRARIES LINK_OPTIONS LINK_DIRECTORIES INCLUDE_DIRECTORIES COMPILE_DEFINITIONS
                     COMPILE_OPTIONS COMPILE_FEATURES C_STANDARD CXX_STANDARD)
      get_target_property(value ${model} ${property})
      if(value)
        set_property(TARGET ${name} PROPERTY ${property} "${value}")
      endif()
    endforeach()
    get_target_property(folder ${model} BINARY_DIR)
  else()
    set(folder "${CMAKE_BINARY_DIR}")
  endif()
  # The check may be of a library that the model does not use.
  set_property(TARGET ${name} APPEND PROPERTY LINK_LIBRARIES ${libraries})
  if(framework STREQUAL "gtest")
    if(NOT TARGET GTest::gtest_main AND NOT TARGET gtest_main)
      find_package(GTest REQUIRED)
    endif()
    set_property(TARGET ${name} APPEND PROPERTY LINK_LIBRARIES
      "$<IF:$<TARGET_EXISTS:GTest::gtest_main>,$<TARGET_NAME_IF_EXISTS:GTest::gtest_main>,gtest_main>")
    include(GoogleTest)
    gtest_discover_tests(${name} WORKING_DIRECTORY "${folder}" NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60)
  else()
    add_test(NAME "${title}" COMMAND ${name} WORKING_DIRECTORY "${folder}")
  endif()
endfunction()

# A package that a subfolder finds is otherwise unknown at the top.
set(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL ON)
enable_testing()
set(TIEOFF_ADDED "${CMAKE_CURRENT_LIST_DIR}/added.cmake")
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL include "${TIEOFF_ADDED}")
