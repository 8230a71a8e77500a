import { mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { fetchArguments, gradle } from '../../../src/runners/gradle/gradle.js'
import { createExecContext } from '../../support/exec-context.js'
import { makeFolder } from '../../support/files.js'
import { briefJava } from '../../support/java.js'
import { needs, toolsFolder } from '../../support/needs.js'
import { reportOn } from '../../support/runner.js'

const testClass = (module, name, body) => ({
  [`${module}/src/test/java/shop/${name}.java`]: `package shop;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.*;
import org.junit.jupiter.params.provider.*;
class ${name} {\n${body}\n}\n`,
})

const tree = {
  'settings.gradle': "include 'app', 'early', 'broken'\n",
  'build.gradle': `subprojects {
  apply plugin: 'java'
  repositories { mavenCentral() }
  dependencies {
    testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'
    testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
  }
  test { useJUnitPlatform(); failFast = true }
}
`,
  ...testClass(
    'app',
    'CalcTest',
    `@Test @DisplayName("A sum") void adds() { Assertions.assertEquals(3, 1 * 2); }
@Test @Disabled void skips() {}
@ParameterizedTest @ValueSource(ints = {7}) void rows(int row) {}
@Nested class Inner { @Test void ok() {} }`,
  ),
  ...testClass('app', 'EndTest', '@AfterAll static void end() { throw new Error("no end"); } @Test void a() {}'),
  ...testClass('early', 'CalcTest', '@Test void adds() { System.exit(0); }'),
  ...testClass('broken', 'BrokenTest', '@Test void a() { nothing(); }'),
  'broken/build/test-results/test/TEST-shop.BrokenTest.xml':
    '<testsuite><testcase name="a()" classname="shop.BrokenTest"/></testsuite>',
}

test('Gradle, offline after the detected setup, reports each kind of outcome in several modules', async (context) => {
  needs(context, 'gradle')
  const bin = join(makeFolder(), 'bin')
  mkdirSync(bin)
  symlinkSync(`${toolsFolder}/runners/bin/gradle`, join(bin, 'gradle'))
  const env = {
    PATH: `${bin}:${process.env.PATH}`,
    // Gradle takes long to fill a new home folder.
    GRADLE_USER_HOME: `${toolsFolder}/gradle-home`,
    JAVA_TOOL_OPTIONS: `${process.env.JAVA_TOOL_OPTIONS ?? ''} ${briefJava}`,
  }
  const root = makeFolder(tree)
  await execa('gradle', fetchArguments.split(' '), { cwd: root, env })
  const execContext = createExecContext(root, { env, timeoutMs: 300_000 })
  const { outcomes, messages, problems } = await reportOn(gradle, tree, { context: execContext })
  const calc = 'app/src/test/java/shop/CalcTest.java'
  expect(outcomes).toEqual({
    [`${calc} > adds`]: 'failed',
    [`${calc} > skips`]: 'skipped',
    [`${calc} > rows(int)[1]`]: 'passed',
    [`${calc} > Inner > ok`]: 'passed',
    'app/src/test/java/shop/EndTest.java > a': 'passed',
    'early/src/test/java/shop/CalcTest.java > adds': 'skipped',
  })
  expect(messages[`${calc} > adds`]).toContain('expected: <3> but was: <2>')
  expect(problems).toMatchObject([
    { file: 'app/src/test/java/shop/EndTest.java', message: expect.stringContaining('no end') },
    { message: expect.stringContaining('cannot find symbol') },
  ])
}, 600_000)
