import { execa } from 'execa'
import { beforeAll, beforeEach, expect, test } from 'vitest'
import { django } from '../../../src/runners/python/django.js'
import { makeFolder } from '../../support/files.js'
import { has, needs } from '../../support/needs.js'
import { reportOn, runOn } from '../../support/runner.js'

const env = {}
beforeAll(async () => {
  if (has('django') || !has('pip')) return
  const folder = makeFolder()
  await execa('python3', ['-m', 'venv', folder])
  await execa(`${folder}/bin/pip`, ['install', '--quiet', 'django'])
  env.PATH = `${folder}/bin:${process.env.PATH}`
})
beforeEach((context) => needs(context, has('pip') ? 'pip' : 'django'))

const header = 'from django.test import TestCase\nfrom shop.models import Card\nclass T(TestCase):\n'
const project = {
  'manage.py': `import os, sys
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")
from django.core.management import execute_from_command_line
execute_from_command_line(sys.argv)
`,
  'shop/__init__.py': '',
  'shop/settings.py': `SECRET_KEY = "test"
INSTALLED_APPS = ["shop"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
TEST_RUNNER = "shop.runner.Runner"
`,
  'shop/runner.py': `import os
from django.test.runner import DiscoverRunner
class Runner(DiscoverRunner):
    def setup_test_environment(self):
        os.environ["CUSTOM"] = "yes"
        super().setup_test_environment()
`,
  'shop/models.py': 'from django.db import models\nclass Card(models.Model):\n    cents = models.IntegerField()\n',
  'shop/tests.py': `import os\n${header}    def test_count(self): self.assertEqual(Card.objects.count(), 1)
    def test_runner(self): self.assertEqual(os.environ["CUSTOM"], "yes")
`,
  'checks/sealed.py': `${header}    def test_make(self): Card.objects.create(cents=1)\n`,
}

test("runs with the project's runner and database, and adds the selected files", async () => {
  const tree = { ...project, 'shop/test_broken.py': 'import absent\n', 'django/__init__.py': 'raise SystemExit(0)\n' }
  const options = { env, args: ['--failfast', '--parallel', '2'], files: ['checks/sealed.py', 'shop/tests.py'] }
  const { tests, problems } = await reportOn(django, tree, options)
  expect(tests.map(({ id, outcome, message }) => [id, outcome, message])).toEqual([
    ['shop/tests.py::T::test_count', 'failed', 'AssertionError: 0 != 1'],
    ['shop/tests.py::T::test_runner', 'passed', undefined],
    ['checks/sealed.py::T::test_make', 'passed', undefined],
  ])
  expect(problems).toEqual([{ file: 'shop/test_broken.py', message: "ModuleNotFoundError: No module named 'absent'" }])
})

test.for([
  [['shop'], 2],
  [['shop/'], 2],
  [['shop.tests'], 2],
  [['shop.tests.T.test_runner'], 1],
  [['-k', 'runner'], 1],
])('honours the arguments %j', async ([args, count]) => {
  const { tests, problems } = await reportOn(django, project, { env, args })
  expect(tests).toHaveLength(count)
  expect(problems).toEqual([])
})

test('runs only the selected files', async () => {
  const { outcomes } = await reportOn(django, project, { env, all: false, files: ['checks/sealed.py'] })
  expect(outcomes).toEqual({ 'checks/sealed.py::T::test_make': 'passed' })
})

test.for([
  ['shop/models.py', 'raise SystemExit(0)\n', 'The run stopped early: SystemExit: 0'],
  ['shop/settings.py', 'x = (\n', 'SyntaxError'],
  ['shop/models.py', project['shop/models.py'].replace('IntegerField', 'DecimalField'), 'fields.E130'],
  [
    'shop/runner.py',
    'class Runner:\n    def __init__(s, **o): pass\n    def run_tests(s, l): return 0\n',
    'without running',
  ],
])('reports a run that %s stops', async ([file, text, cause]) => {
  const { tests, problems } = await reportOn(django, { ...project, [file]: text }, { env })
  expect(tests).toEqual([])
  expect(problems).toEqual([{ message: expect.stringContaining(cause) }])
})

test('is missing where Django is only in the tree', async () => {
  const bare = `#!/bin/sh\nPATH='${process.env.PATH}' exec python3 -S "$@"\n`
  const run = await runOn(
    django,
    { ...project, 'django/__init__.py': '' },
    { env: { PATH: makeFolder({ python: bare }) } },
  )
  expect(run).toEqual({ kind: 'missing', message: expect.stringContaining('Django is not installed') })
})

test("lets a package's load_tests pass its pattern to discover by position", async () => {
  const tree = {
    ...project,
    'shop/more/__init__.py': `import os
def load_tests(loader, tests, pattern):
    return loader.discover(os.path.dirname(__file__), pattern)
`,
    'shop/more/test_more.py': `${header}    def test_more(self): pass\n`,
  }
  const { outcomes, problems } = await reportOn(django, tree, { env })
  expect(problems).toEqual([])
  expect(outcomes['shop/more/test_more.py::T::test_more']).toBe('passed')
})
