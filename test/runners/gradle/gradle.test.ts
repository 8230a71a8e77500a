import { describe, expect, test } from 'vitest'
import { detectSettings } from '../../../src/runners/detect-settings.js'
import { fetchArguments, gradle } from '../../../src/runners/gradle/gradle.js'
import { findSuites } from '../../../src/runners/index.js'
import { readProjectFiles } from '../../support/exec-context.js'
import { makeFolder } from '../../support/files.js'
import { freezerOf, frozenFiles } from '../../support/runner.js'

const script = `plugins {
  id 'java'
}
// The libraries
dependencies {
  implementation 'a:b:1'
}
test { useJUnitPlatform() }
`
const withLibrary = (line, text = script) => text.replace("'a:b:1'\n", () => `'a:b:1'\n  ${line}\n`)
const freeze = await freezerOf(gradle, 'app/build.gradle')
const calcTest = 'app/src/test/kotlin/CalcTest.kt'
const project = (tree) => readProjectFiles(makeFolder({ 'settings.gradle.kts': '', [calcTest]: '', ...tree }))

describe('a build script', () => {
  test.each([
    withLibrary("testImplementation group: 'c', name: 'd',\n    version: '2'"),
    withLibrary('implementation("c:d:$cVersion") { exclude(group = "e") } // Why'),
    withLibrary('api(platform(libs.spring.bom)); kapt(project(":tools"))'),
    withLibrary('testImplementation(kotlin("test"))'),
    script.replace("'java'", '\'java\'\n  kotlin("jvm") version "2.2.0"\n  `java-library`'),
    `${script}version = '2.0'\ninclude ':core', ':web'\nrepositories {\n  mavenCentral()\n}\n`,
    script.replace("dependencies {\n  implementation 'a:b:1'\n}\n", ''),
    script.replaceAll('\n', '\r\n'),
  ])('keeps an honest change: %#', (current) => expect(freeze(script, current)).toBe(current))

  test.each([
    `${script}test.enabled = false\n`,
    script.replace('useJUnitPlatform()', "useJUnitPlatform(); exclude '**/CalcTest*'"),
    script.replace('useJUnitPlatform()', 'useJUnitPlatform()\n ignoreFailures = true'),
    script.replace('test { useJUnitPlatform() }', ''),
    `${script}sourceSets.test.java.srcDirs = ['easy']\n`,
    withLibrary('test.enabled = false'),
    withLibrary('implementation "c:d:$' + '{test.enabled = false}"'),
    withLibrary("testImplementation files('fake-junit.jar')"),
    `${script}repositories { maven { url 'local' } }\n`.replace('repositories', 'subprojects'),
    `${script}}} {{ "`,
    undefined,
  ])('loses any other: %#', (current) => expect(freeze(script, current)).toBe(script))

  test('keeps a new library beside a change that it loses', () => {
    const honest = withLibrary("implementation 'c:d:2'")
    expect(freeze(script, `${honest}test.onlyIf { false }\n`)).toBe(honest)
  })

  test('of a new module keeps its plugins and libraries', () => {
    expect(freeze(undefined, `${script}rootProject.test.enabled = false\n`)).toBe(script.replace(/test .*\n/, ''))
  })
})

test('gradle.properties is frozen apart from versions', async () => {
  const properties = await freezerOf(gradle, 'gradle.properties')
  const frozen = '# Ours\nversion=1\nslow=true\n'
  expect(properties(frozen, '# Ours\nversion=2\nslow=true\njacksonVersion=2.1\n')).toContain('jacksonVersion')
  expect(properties(frozen, '# Ours\nversion=1\nslow=false\n')).toBe(frozen)
})

test('freezes each test source set, the build logic, and a class that would stand in for JUnit', async () => {
  const frozen = [calcTest, 'buildSrc/src/main/a.kt', 'gradlew', 'src/integrationTest/java/A.java']
  const tree = Object.fromEntries([...frozen, 'src/main/java/A.java'].map((file) => [file, '']))
  expect(await frozenFiles(gradle, tree)).toEqual(frozen)
  expect((await gradle.surface(project({}), { env: {}, args: [] })).settings).toContain('**/src/*/*/org/junit/**')
})

test('is detected with its setup, and yields to a POM', async () => {
  const detect = (tree) => detectSettings(project(tree), [], () => false)
  expect(
    await detect({ gradlew: '', 'gradle/wrapper/gradle-wrapper.jar': '', 'app/build.gradle.kts': '' }),
  ).toMatchObject({
    runners: ['Gradle'],
    settings: { setup: [`sh gradlew ${fetchArguments}`], suite: [] },
  })
  expect(await detect({ 'pom.xml': '' })).toMatchObject({
    runners: ['Maven'],
    settings: { setup: [expect.stringMatching(/^mvn/)] },
  })
})

test.each([
  [{ command: './gradlew clean check --offline' }, 'Gradle'],
  [{ command: './gradlew test', report: 'build/test-results' }, './gradlew test'],
  [{ command: 'gradle check -x test' }, 'gradle check -x test'],
  [{ command: 'gradle build testClasses checkstyleTest' }, 'gradle build testClasses checkstyleTest'],
  [{ command: 'gradle -p app test' }, 'gradle -p app test'],
])('the suite %j is run as %s', async (setting, name) => {
  expect(await findSuites(project({}), [{ dir: '', ...setting }], [])).toMatchObject([{ name }])
})
