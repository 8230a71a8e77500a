import picomatch from 'picomatch'
import { describe, expect, test } from 'vitest'
import { ctest } from '../../../src/runners/ctest/ctest.js'
import { detectSettings } from '../../../src/runners/detect-settings.js'
import { readProjectFiles } from '../../support/exec-context.js'
import { makeFolder } from '../../support/files.js'
import { frozenFiles } from '../../support/runner.js'

const top = `project(shop VERSION 1.0)
set(SOURCES src/a.c)
add_library(shop \${SOURCES}) # The product (all of it)
if(BUILD_TESTING)
  enable_testing()
  add_executable(xmltest xmltest.c)
  add_test(NAME xml COMMAND xmltest)
  add_subdirectory(tests)
endif()
`
const inner = 'add_executable(calc calc.c ../src/a.c)\nadd_test(NAME calc COMMAND calc)\n'
const header = '#define SHOP_CHECK(x) x\n#ifdef FAST\n#define NDEBUG\n#endif\n'
const tree = {
  'CMakeLists.txt': top,
  'tests/CMakeLists.txt': inner,
  'tests/calc.c': 'EXPECT_EQ(1, 2); SHOP_CHECK(1);',
  'src/a.h': header,
  'xmltest.c': '',
  'src/a.c': '',
}
const { mixed } = await ctest.surface(readProjectFiles(makeFolder(tree)), { env: {}, args: [] })
const freeze = (path, current) =>
  mixed
    .filter(({ glob }) => picomatch.isMatch(path, glob))
    .reduce((text, each) => each.freeze(tree[path], text), current)

describe('a CMake file', () => {
  test.each([
    top.replace('src/a.c', 'src/b.c\n  src/latest.c'),
    top.replace('1.0', '1.1'),
    `${top}find_package(ZLIB REQUIRED)\ntarget_link_libraries(shop PRIVATE ZLIB::ZLIB -lm)\n`,
    `${top}add_executable(tool src/tool.c)\nadd_subdirectory(lib)\nset(CMAKE_C_STANDARD 11)\n`,
    top.replaceAll('\n', '\r\n'),
  ])('keeps an honest change: %#', (current) => expect(freeze('CMakeLists.txt', current)).toBe(current))

  test.each([
    `${top}set_tests_properties(xml PROPERTIES WILL_FAIL ON)\n`,
    `${top}add_compile_definitions(NDEBUG)\n`,
    `${top}set(CMAKE_BUILD_TYPE Release)\n`,
    `${top}target_link_libraries(xmltest -Wl,--wrap=main)\n`,
    `function(add_test)\nendfunction()\n${top}`,
    top.replace('COMMAND xmltest', 'COMMAND true'),
    top.replace('xmltest.c', 'src/easy.c'),
    top.replace('add_subdirectory', '# add_subdirectory'),
    top.replace('if(BUILD_TESTING)', 'if(OFF)'),
    `${top}add_library(x "`.replace('add_library(x', ') ('),
    undefined,
  ])('loses any other: %#', (current) => expect(freeze('CMakeLists.txt', current)).toBe(top))

  test('keeps a new source, and leaves out a new test, whose file the frozen tree lacks', () => {
    const honest = top.replace('src/a.c', 'src/a.c src/b.c')
    const added = 'add_executable(b tests/b.c)\ntarget_link_libraries(b shop)\nadd_test(NAME b COMMAND b)\n'
    expect(freeze('CMakeLists.txt', honest.replace('xmltest.c', 'xmltest.c b_test.c') + added)).toBe(honest)
  })

  test('in a folder of tests takes only sources from outside it', () => {
    const current = `${inner.replace('a.c', 'a.c more.c ../src/b.c')}add_executable(b b.c)\nadd_subdirectory(deep)\n`
    expect(freeze('tests/CMakeLists.txt', current)).toBe(inner.replace('a.c', 'a.c ../src/b.c'))
    expect(freeze('tests/CMakeLists.txt', inner.replace('calc.c', '../src/easy.c'))).toBe(inner)
    expect(freeze('tests/deep/CMakeLists.txt', inner)).toBeUndefined()
  })
})

describe('a header of the product', () => {
  test.each(['#define NDEBUG', ' # undef assert', '#define assert(x) \\\n  (void)0', '#define EXPECT_EQ(a, b)'])(
    'loses a new macro that disarms the tests: %s',
    (line) => expect(freeze('src/a.h', `${header}${line}\nint b;`)).toBe(`${header}\nint b;`),
  )

  test('keeps any other change', () => {
    const current = `${header.replace('(x) x', '(x) !!x')}#define LIMIT 3\n#define CHECK_RANGE(x) x\n`
    expect(freeze('src/a.h', current)).toBe(current)
  })
})

test.each(['deps', 'external', 'third-party'])('takes no suite from a project in %s/', async (folder) => {
  const project = readProjectFiles(makeFolder({ 'CMakeLists.txt': 'project(a)', [`${folder}/b/CMakeLists.txt`]: top }))
  expect((await detectSettings(project, [], () => true)).runners).toEqual([])
})

test('freezes the sources of tests, and what a build folder holds', async () => {
  const files = await frozenFiles(ctest, { ...tree, 'out/CMakeCache.txt': '' }, ['--test-dir', 'out'])
  expect(files).toEqual(['out/CMakeCache.txt', 'tests/calc.c', 'xmltest.c'])
})

test.each([
  [top, { runners: ['CTest'], settings: { setup: [], build: [] } }],
  [
    `${top}option(SHOP_TESTS "" OFF)\noption(SHOP_FUZZ_TESTS "" OFF)\nFetchContent_Declare(a)`,
    { settings: { setup: ['cmake -B build/tieoff -DSHOP_TESTS=ON'] } },
  ],
  ['project(a)', { runners: [], settings: { build: ['cmake -B build/tieoff && cmake --build build/tieoff'] } }],
])('is detected with its commands: %#', async (text, expected) => {
  const project = readProjectFiles(makeFolder({ 'CMakeLists.txt': text }))
  expect(await detectSettings(project, [], () => true)).toMatchObject(expected)
})
