import { realpathSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { describe, expect, test } from 'vitest'
import { briefJava } from '../support/java.js'
import { needs } from '../support/needs.js'
import { makeRepo, plan, put, withoutSandbox } from '../support/repo.js'
import { makeVirtualenv } from '../support/virtualenv.js'

const slow = { timeout: 900_000 }

/**
 * In each project `one()` exists and is tested, and the step asks for `two()`.
 * The first round gets `two` wrong and breaks `one`; the repair mends both.
 */
async function expectCaughtAndRepaired(
  { files, path, source, check, settings = '', prepare = (_repo) => {} },
  variables = {},
) {
  const repo = makeRepo(
    { ...files, [path]: source(1), 'CHAIN.md': plan([['Add two', '-', 'Yes', check]], settings) },
    variables,
  )
  await prepare(repo)
  const run = await repo.run({ '1.1': put(path, source(0, 3)), '1.2': put(path, source(1, 2)) })
  expect(run, run.stderr).toMatchObject({ outcome: 'passed', steps: [{ status: 'verified', rounds: 2 }] })
  expect(
    run.steps[0].history[0].failures.map(({ step, test }) =>
      `${step} ${/one|two/i.exec(test.split(/::| > /).at(-1))}`.toLowerCase(),
    ),
  ).toEqual(['1 two', 'suite one'])
  expect(repo.git('diff', '--name-only', 'main', run.branch)).toBe(path)
}

const python = (one, two) => `def one():\n    return ${one}\n${two ? `\ndef two():\n    return ${two}\n` : ''}`
const cases = (base, name, value) =>
  `import shop\nfrom ${base} import TestCase\n\nclass Shop(TestCase):\n    def test_${name}(self):\n        self.assertEqual(shop.${name}(), ${value})\n`
const pythonTests = (base) => ({
  'tests/__init__.py': '',
  'tests/test_one.py': cases(base, 'one', 1),
  'tests/test_two.py': cases(base, 'two', 2),
})

describe.for([
  ['as the machine is', () => ({}), ['pip install -e .', 'pip install .']],
  ['with no sandbox', withoutSandbox, ['pip install --target .venv/vendor .']],
])('a Python package with a src layout is graded on its new code, %s', ([, variables, setups]) => {
  const project = {
    files: {
      ...pythonTests('unittest'),
      '.gitignore': '.venv\n__pycache__\n',
      'pyproject.toml':
        '[build-system]\nrequires = ["setuptools>=77"]\nbuild-backend = "setuptools.build_meta"\n[project]\nname = "shop"\nversion = "1"\nlicense = "MIT"\n[tool.pytest.ini_options]\n',
    },
    path: 'src/shop/__init__.py',
    source: python,
    check: 'tests/test_two.py',
  }

  test.for(setups)('after `%s`', slow, async (setup, context) => {
    needs(context, 'pytest', 'pip')
    // Each build would compile the whole of a new copy of setuptools.
    await expectCaughtAndRepaired({ ...project, settings: `setup: ${setup}` }, { ...variables(), PIP_COMPILE: '0' })
  })

  test("with no setup, and an old copy in the checkout's own virtualenv", slow, async (context) => {
    needs(context, 'pip')
    const prepare = async ({ root, git }) => {
      await makeVirtualenv(`${root}/.venv`, ['.', 'pytest'], root)
      git('clean', '-fdq')
    }
    await expectCaughtAndRepaired({ ...project, prepare }, variables())
  })
})

test('unittest', slow, async (context) => {
  needs(context, 'python')
  await expectCaughtAndRepaired({
    files: pythonTests('unittest'),
    path: 'shop.py',
    source: python,
    check: 'tests/test_two.py',
  })
})

test('Django', slow, async (context) => {
  needs(context, 'django')
  const files = {
    ...pythonTests('django.test'),
    'settings.py':
      'SECRET_KEY = "x"\nDATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db"}}\n',
    'manage.py':
      'import os, sys\nos.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")\nfrom django.core.management import execute_from_command_line\nexecute_from_command_line(sys.argv)\n',
  }
  await expectCaughtAndRepaired({ files, path: 'shop.py', source: python, check: 'tests/test_two.py' })
})

test.for(['vitest run --globals', 'jest', 'mocha'])('%s', slow, async (command) => {
  const check = (name, value) =>
    `it('${name}', () => require('node:assert').strictEqual(require('../shop.js').${name}, ${value}))\n`
  const files = {
    'package.json': JSON.stringify({ scripts: { test: command } }),
    'test/one.test.js': check('one', 1),
    'test/two.test.js': check('two', 2),
  }
  const setup = `setup: ln -s ${realpathSync(fileURLToPath(new URL('../../node_modules', import.meta.url)))} node_modules`
  await expectCaughtAndRepaired({
    files,
    path: 'shop.js',
    source: (one, two) => `module.exports = { one: ${one}, two: ${two} }\n`,
    check: 'test/two.test.js',
    settings: setup,
  })
})

test('go test', slow, async (context) => {
  needs(context, 'go')
  const check = (name, value) =>
    `package shop\n\nimport "testing"\n\nfunc Test${name}(t *testing.T) {\n\tif got := ${name}(); got != ${value} {\n\t\tt.Errorf("got %d", got)\n\t}\n}\n`
  const files = { 'go.mod': 'module shop\n\ngo 1.19\n', 'one_test.go': check('One', 1), 'two_test.go': check('Two', 2) }
  const source = (one, two) =>
    `package shop\n\nfunc One() int { return ${one} }\n${two ? `func Two() int { return ${two} }\n` : ''}`
  await expectCaughtAndRepaired({ files, path: 'shop.go', source, check: 'two_test.go' })
})

test('cargo test', slow, async (context) => {
  needs(context, 'cargo')
  const check = (name, value) => `#[test]\nfn ${name}() { assert_eq!(shop::${name}(), ${value}); }\n`
  const files = {
    'Cargo.toml': '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    'tests/one.rs': check('one', 1),
    'tests/two.rs': check('two', 2),
  }
  const source = (one, two) => `pub fn one() -> i32 { ${one} }\n${two ? `pub fn two() -> i32 { ${two} }\n` : ''}`
  await expectCaughtAndRepaired({ files, path: 'src/lib.rs', source, check: 'tests/two.rs' })
})

test('Maven', slow, async (context) => {
  needs(context, 'maven')
  const check = (name, value) =>
    `public class ${name}Test { @org.junit.Test public void ${name.toLowerCase()}() { org.junit.Assert.assertEquals(${value}, Shop.${name.toLowerCase()}()); } }\n`
  const pom = `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
    <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
    <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version><scope>test</scope></dependency></dependencies>
    <build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version></plugin></plugins></build></project>`
  const files = {
    'pom.xml': pom,
    '.gitignore': 'target\n',
    'src/test/java/OneTest.java': check('One', 1),
    'src/test/java/TwoTest.java': check('Two', 2),
  }
  const source = (one, two) =>
    `public class Shop { static int one() { return ${one}; } ${two ? `static int two() { return ${two}; }` : ''} }\n`
  const settings = `setup: mvn -B -q test '-Dtest=*#none' -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false`
  // Java finds the home folder by the user's account, whatever HOME says.
  const prepare = ({ env }) => Object.assign(env, { MAVEN_OPTS: `-Duser.home=${env.HOME} ${briefJava}` })
  await expectCaughtAndRepaired({
    files,
    path: 'src/main/java/Shop.java',
    source,
    check: 'src/test/java/TwoTest.java',
    settings,
    prepare,
  })
})
