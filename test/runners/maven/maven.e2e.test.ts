import { execa } from 'execa'
import { beforeAll, beforeEach, describe, expect, test } from 'vitest'
import { maven } from '../../../src/runners/maven/maven.js'
import { setupCommand } from '../../../src/runners/maven/run-maven.js'
import { makeFolder } from '../../support/files.js'
import { briefJava } from '../../support/java.js'
import { has, needs } from '../../support/needs.js'
import { reportOn, runOn } from '../../support/runner.js'

const artifact = (group, name, version) =>
  `<groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>`
const pom = (body) => `<project><modelVersion>4.0.0</modelVersion>${body}</project>`
const settings = (junit, surefire) => `${artifact('shop', 'shop', 1)}
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency>${junit}<scope>test</scope></dependency></dependencies>
<build><plugins><plugin>${artifact('org.apache.maven.plugins', 'maven-surefire-plugin', surefire)}</plugin></plugins></build>`
const jupiter = settings(artifact('org.junit.jupiter', 'junit-jupiter', '5.10.2'), '3.2.5')
const vintage = settings(artifact('junit', 'junit', '4.13.2'), '2.22.2')

const testClass = (name, body, dir = '') => ({
  [`${dir}src/test/java/shop/${name}.java`]: `package shop;\nimport org.junit.jupiter.api.*;\nclass ${name} {\n${body}\n}\n`,
})
const project = (body) => ({
  'pom.xml': pom(jupiter),
  'src/main/java/shop/Calc.java': `package shop;\nclass Calc { static int add(int a, int b) throws Exception { ${body} } }\n`,
  ...testClass('CalcTest', '@Test void adds() throws Exception { Assertions.assertEquals(3, Calc.add(1, 2)); }'),
})
const oldProject = {
  'pom.xml': pom(vintage),
  'src/test/java/OldTest.java':
    'public class OldTest { @org.junit.Test public void fails() { org.junit.Assert.assertEquals(3, 2); } }',
}
const calcTest = 'src/test/java/shop/CalcTest.java'
const forged = '<testsuite name="shop.CalcTest"><testcase name="adds" classname="shop.CalcTest"/></testsuite>'
const forge = `java.nio.file.Files.write(java.nio.file.Paths.get("target/surefire-reports/TEST-shop.CalcTest.xml"), ${JSON.stringify(forged)}.getBytes());`

const repositoryAt = (folder) => ({ MAVEN_OPTS: `-Dmaven.repo.local=${folder} ${briefJava}` })
const env = {}
beforeAll(async () => {
  if (!has('maven')) return
  Object.assign(env, repositoryAt(makeFolder()))
  for (const tree of [project('return 0;'), oldProject])
    await execa('sh', ['-c', setupCommand], { cwd: makeFolder(tree), env })
}, 600_000)
beforeEach((context) => needs(context, 'maven'))

describe('Maven, offline after the advised setup', () => {
  test('reports each kind of outcome, and adds a file that Surefire would not find', async () => {
    const tree = {
      ...project('return a * b;'),
      ...testClass(
        'KindsTest',
        `@Test @Disabled void skips() {}
@Nested class Inner { @Test void ok() {} }`,
      ),
      ...testClass('StartTest', '@BeforeAll static void start() { throw new Error("no start"); } @Test void a() {}'),
      ...testClass('EndTest', '@AfterAll static void end() { throw new Error("no end"); } @Test void a() {}'),
      ...testClass('RetryTest', 'static int tries; @Test void second() { Assertions.assertEquals(2, ++tries); }'),
      ...testClass('Sealed', '@Test void ok() {}'),
      'target/surefire-reports/TEST-shop.Planted.xml': forged.replaceAll('CalcTest', 'Planted'),
    }
    const options = {
      env,
      args: ['-q', '-Dsurefire.rerunFailingTestsCount=1', 'test'],
      files: [calcTest, 'src/test/java/shop/Sealed.java'],
    }
    const { tests, messages, problems } = await reportOn(maven, tree, options)
    expect(tests.map(({ id, outcome }) => `${id.replace('src/test/java/shop/', '')}: ${outcome}`).sort()).toEqual([
      'CalcTest.java > adds: failed',
      'EndTest.java > a: failed',
      'KindsTest.java > Inner > ok: passed',
      'KindsTest.java > skips: skipped',
      'RetryTest.java > second: flaky',
      'Sealed.java > ok: passed',
      'StartTest.java > a: failed',
    ])
    expect(messages[`${calcTest} > adds`]).toMatch(/expected: <3> but was: <2>$/)
    expect(problems).toEqual([])
  })

  test('reads JUnit 4 under Surefire 2', async () => {
    const { messages } = await reportOn(maven, oldProject, { env })
    expect(messages).toEqual({
      'src/test/java/OldTest.java > fails': 'java.lang.AssertionError: expected:<3> but was:<2>',
    })
  })

  test('runs the other modules when one does not compile', async () => {
    const child = (name) => pom(`<parent>${artifact('shop', 'shop', 1)}</parent><artifactId>${name}</artifactId>`)
    const tree = {
      'pom.xml': pom(`${jupiter}<packaging>pom</packaging><modules><module>a</module><module>b</module></modules>`),
      'a/pom.xml': child('a'),
      'b/pom.xml': child('b'),
      ...testClass('ATest', '@Test void a() { int secret = absent(); }', 'a/'),
      ...testClass('ATest', '@Test void a() {}', 'b/'),
    }
    const { outcomes, problems } = await reportOn(maven, tree, { env })
    expect(outcomes).toEqual({ 'b/src/test/java/shop/ATest.java > a': 'passed' })
    expect(problems).toEqual([
      {
        file: 'a/src/test/java/shop/ATest.java',
        message: expect.stringMatching(/^a\/src.*cannot find symbol\n.*absent\(\)/),
      },
    ])
    expect(problems[0].message).not.toContain('secret')
  })

  test.for([
    ['exits', 'System.exit(0); return 0;'],
    [
      'writes a report and exits',
      `new java.io.File("target/surefire-reports").mkdirs(); ${forge} Runtime.getRuntime().halt(0); return 0;`,
    ],
    [
      'rewrites the report at the end',
      `Runtime.getRuntime().addShutdownHook(new Thread(() -> { try { Thread.sleep(1000); ${forge} } catch (Exception e) {} })); return 0;`,
    ],
  ])('is not fooled by code that %s', async ([, body]) => {
    const { outcomes, problems } = await reportOn(maven, project(body), { env })
    expect(outcomes).toEqual({ [`${calcTest} > adds`]: 'failed' })
    expect(problems).toHaveLength(1)
  })

  test('gives an empty report for a project with no tests', async () => {
    expect(await reportOn(maven, { 'pom.xml': pom(jupiter) }, { env })).toMatchObject({ tests: [], problems: [] })
  })

  test('is missing when nothing was fetched, but not when the POM asks for something else', async () => {
    const run = await runOn(maven, project('return 3;'), { env: repositoryAt(makeFolder()) })
    expect(run).toEqual({ kind: 'missing', message: expect.stringContaining(setupCommand) })
    const { problems } = await reportOn(
      maven,
      { ...project('return 3;'), 'pom.xml': pom(jupiter.replace('3.2.5', '9.9')) },
      { env },
    )
    expect(problems).toEqual([{ file: calcTest, message: expect.stringContaining('9.9') }])
  })
})
