import { beforeEach, expect, test } from 'vitest'
import { ctest } from '../../../src/runners/ctest/ctest.js'
import { needs } from '../../support/needs.js'
import { reportOn } from '../../support/runner.js'

const plainTest = (body) =>
  `#include <assert.h>\nint add(int, int); void stop(void);\nint main(void) { ${body} return 0; }\n`
const project = {
  'CMakeLists.txt': `cmake_minimum_required(VERSION 3.16)
project(shop C)
set(CMAKE_BUILD_TYPE Release)
option(SHOP_BUILD_TESTS "" OFF)
add_library(shop src/shop.c)
if(SHOP_BUILD_TESTS)
  include(CTest)
  add_subdirectory(tests)
endif()
`,
  'src/shop.c': '#include <stdlib.h>\nint add(int a, int b) { return a * b; }\nvoid stop(void) { exit(0); }\n',
}

beforeEach((context) => needs(context, 'cmake'))

test('reports plain tests by their files, fails an early exit, and builds a check file that no target lists', async () => {
  const tree = {
    ...project,
    'tests/CMakeLists.txt': `foreach(name adds squares stops)
  add_executable(\${name} EXCLUDE_FROM_ALL \${name}.c)
  target_link_libraries(\${name} shop)
  add_test(NAME \${name} COMMAND \${name})
endforeach()
add_test(NAME off COMMAND adds)
set_tests_properties(off PROPERTIES DISABLED ON)
add_test(NAME absent COMMAND no-such-program)
`,
    'tests/adds.c': plainTest('assert(add(1, 2) == 3);'),
    'tests/squares.c': plainTest('assert(add(2, 2) == 4);'),
    'tests/stops.c': plainTest('stop(); assert(0);'),
    'tests/sealed_test.c': plainTest('assert(add(0, 0) == 0);'),
  }
  const { outcomes, messages, problems } = await reportOn(ctest, tree, { files: ['tests/sealed_test.c'] })
  expect(problems).toEqual([])
  expect(outcomes).toEqual({
    'tests/adds.c > adds': 'failed',
    'tests/adds.c > off': 'skipped',
    'tests/squares.c > squares': 'passed',
    'tests/stops.c > stops': 'failed',
    'tests/sealed_test.c > sealed_test': 'passed',
    absent: 'failed',
  })
  expect(messages['tests/adds.c > adds']).toContain('add(1, 2) == 3')
  expect(messages['tests/stops.c > stops']).toContain('called exit(0)')
})

test('names the cases of GoogleTest, with their values, and uses the sources that setup fetched', async (context) => {
  needs(context, 'googletest')
  const tree = {
    'CMakeLists.txt': `cmake_minimum_required(VERSION 3.16)
project(shop CXX)
enable_testing()
find_package(GTest REQUIRED)
include(GoogleTest)
include(FetchContent)
FetchContent_Declare(Dep URL /absent.zip)
FetchContent_MakeAvailable(Dep)
add_executable(all_tests a_test.cc calc_test.cc)
target_link_libraries(all_tests GTest::gtest_main dep)
gtest_discover_tests(all_tests DISCOVERY_TIMEOUT 60)
`,
    'build/tieoff/_deps/dep-src/CMakeLists.txt':
      'add_library(dep INTERFACE)\ntarget_compile_definitions(dep INTERFACE ONE=1)',
    'sealed_test.cc': '#include <gtest/gtest.h>\nTEST(Sealed, Runs) { EXPECT_TRUE(ONE); }\n',
    'a_test.cc': '',
    'calc_test.cc': `#include <gtest/gtest.h>
TEST(Calc, Adds) { EXPECT_EQ(1 * 2, 3); }
TEST(Calc, Skips) { GTEST_SKIP(); }
TEST(Calc, Passes) {}
`,
  }
  const { outcomes, messages } = await reportOn(ctest, tree, { all: false, files: ['calc_test.cc', 'sealed_test.cc'] })
  expect(outcomes).toEqual({
    'calc_test.cc > Calc.Adds': 'failed',
    'calc_test.cc > Calc.Skips': 'skipped',
    'calc_test.cc > Calc.Passes': 'passed',
    'sealed_test.cc > Sealed.Runs': 'passed',
  })
  expect(messages['calc_test.cc > Calc.Adds']).toBe(
    'calc_test.cc:2: Expected equality of these values: 1 * 2, which is 2 and 3',
  )
})

test('runs nothing after a failed build, whatever an earlier one left', async () => {
  const tree = {
    ...project,
    'src/shop.c': 'int add(int a, int b) { return nothing; }\n',
    'tests/CMakeLists.txt': 'add_test(NAME passes COMMAND true)\n',
    'build/CTestTestfile.cmake': 'add_test(passes true)\n',
  }
  const { tests, problems } = await reportOn(ctest, tree, { args: ['--test-dir', 'build'] })
  expect(tests).toEqual([])
  expect(problems).toEqual([{ message: expect.stringMatching(/^The build failed.\nsrc\/shop.c.*nothing/s) }])
})
