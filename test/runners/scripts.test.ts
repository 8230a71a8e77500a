import { isDeepStrictEqual } from 'node:util'
import { expect, test } from 'vitest'
import { scriptsRunBy } from '../../src/runners/scripts.js'

const files = {
  'package.json': JSON.stringify({
    bin: { shop: 'cli.js' },
    scripts: { precheck: 'node a.js', check: 'npm run inner', inner: 'sh x.sh', loop: 'npm run loop' },
  }),
  'a.js': 'a',
  'cli.js': 'cli',
  'x.sh': '# runs ./a.js\necho "#1"\npython3 -u tool.py data.txt\n',
  'tool.py': 'tool',
  'data.txt': 'data',
  'bin/all': '#!/usr/bin/env bash\nif true; then\n  "$(dirname "$0")/one.sh" > data.txt\nfi\n',
  'bin/one.sh': './bin/all',
  'src/pkg/__main__.py': 'main',
  'cmd/x/main.go': 'main',
  'cmd/x/main_test.go': 'test',
  'src/main.rs': 'main',
  'src/bin/other.rs': 'other',
  Makefile: 'PY = python3\n.PHONY: check\ncheck: build\n\t@$(PY) tool.py\nbuild:\n\techo build\ndocs:\n\tnode a.js\n',
  justfile: 'check: build\n  echo\nbuild:\n  node a.js\ndocs:\n  node cli.js\n',
}
const run = (command, changes = {}) => {
  const tree = { ...files, ...changes }
  return scriptsRunBy(command, { files: Object.keys(tree), read: async (path) => tree[path] })
}

test.for([
  ['grep a data.txt && test -f a.js && cat x.sh > tool.py', []],
  ['node -e "1" a.js', []],
  ['node a.js cli.js', ['a.js']],
  ['A=1 timeout 5 node -r ./cli.js a', ['a.js', 'cli.js']],
  ['test "$(node a.js)" = 1 || echo `node cli.js`', ['a.js', 'cli.js']],
  ['./x.sh', ['tool.py', 'x.sh']],
  ['bash -euo pipefail x.sh', ['tool.py', 'x.sh']],
  ["sh -c 'cd bin && cd .. && uv run tool.py'", ['tool.py']],
  ["bash -euo pipefail -c './x.sh | cat'", ['tool.py', 'x.sh']],
  ['bin/all', ['bin/all', 'bin/one.sh']],
  ['python -m pkg data.txt', ['src/pkg/__main__.py']],
  ['python -I tool.py data.txt', ['tool.py']],
  ['python -W error -Im pkg', ['src/pkg/__main__.py']],
  ['coverage run --source src tool.py', ['tool.py']],
  ['python -m coverage run -m pkg', ['src/pkg/__main__.py']],
  ['ruby -I src -W a.js', ['a.js']],
  ['ts-node -P package.json a.js', ['a.js']],
  ['php -d memory_limit=1G a.js', ['a.js']],
  ['bash -O extglob -C x.sh', ['tool.py', 'x.sh']],
  ["perl -ne 'exit 1 if $_ =~ /x/' data.txt", []],
  ['bun test a.js', ['a.js']],
  ['xvfb-run -n 9 node a.js cli.js', ['a.js']],
  ['dotenv -e ./.env -- npm run loop', ['package.json#loop']],
  ['bundle exec ./x.sh', ['tool.py', 'x.sh']],
  ['go run ./cmd/x data.txt', ['cmd/x/main.go']],
  ['cargo run -q -- x', ['src/main.rs']],
  ['cargo run --bin other', ['src/bin/other.rs']],
  ['npx shop total', ['cli.js']],
  [
    'npm run -s check',
    ['a.js', 'package.json#check', 'package.json#inner', 'package.json#precheck', 'tool.py', 'x.sh'],
  ],
  ['npm run loop', ['package.json#loop']],
  ['make -j 2 check', ['Makefile#check', 'tool.py']],
  ['just check', ['a.js', 'justfile#check']],
])('`%s` runs %j', async ([command, keys]) => {
  expect([...(await run(command)).keys()].sort()).toEqual(keys)
})

test.for([
  ['make check', { Makefile: files.Makefile.replace('echo build', 'true') }],
  ['make check', { Makefile: `${files.Makefile}.IGNORE:\n` }],
  ['make check', { Makefile: `SHELL := true\n${files.Makefile}` }],
  ['make check', { GNUmakefile: 'check:\n' }],
  ['make', { Makefile: `docs:\n${files.Makefile}` }],
  ['npm run check', { '.npmrc': 'script-shell=true' }],
  ['npm run check', { 'tool.py': 'changed' }],
  ['npm run new', { 'package.json': '{"scripts": {"new": ""}}' }],
  ['npm run new', { 'package.json': '{"scripts": {"new": "cd ."}}' }],
  ['python -m coverage run tool.py', { 'coverage.py': '' }],
  ['python -m pytest', { 'pytest.py': '' }],
])('what `%s` runs is changed by %j', async ([command, changes]) => {
  expect(await run(command, changes)).not.toEqual(await run(command))
})

test('other targets and data change nothing', async () => {
  expect(await run('make check', { Makefile: `${files.Makefile}new:\n\ttrue\n`, 'data.txt': '' })).toEqual(
    await run('make check'),
  )
})

test('a script that calls one of its own name from another folder is followed to an end', async () => {
  const scripts = await run('sh run.sh', { 'run.sh': 'cd bin && "$PWD/run.sh"', 'bin/run.sh': 'node ../a.js' })
  expect([...scripts.keys()].sort()).toEqual(['a.js', 'bin/run.sh', 'run.sh'])
})

const tasks = {
  Rakefile: "task :check do\n  ruby 'a.js'\nend\n",
  'rakelib/more.rake': 'task(:more) { sh "python tool.py" }',
  'py/tox.ini':
    '[testenv]\ncommands =\n  # first\n  py3{10,11}: {envpython} {toxinidir}/../tool.py {posargs}\ndeps = a.js\n',
  'py/pyproject.toml': '[project]\nname = "shop"\n',
  'new/pyproject.toml': '[tool.tox.env.check]\ncommands = [["node", "../a.js", { replace = "posargs" }]]\n',
  'noxfile.py': 'def check(session):\n    session.run(\n        "python", "tool.py", external=True)\n',
  'tasks.py': 'def check(c):\n    c.run("node a.js")\n',
  'jvm/settings.gradle': "include 'app'\n",
  'jvm/app/build.gradle': "version = '1.0'\ntask verify(type: Exec) {\n  commandLine 'node', '../a.js'\n}\n",
  'other/build.gradle.kts': 'plugins { java }',
}
const rake = ['Rakefile#rake', 'a.js', 'rakelib/more.rake#rake', 'tool.py']
const gradle = ['a.js', 'jvm/app/build.gradle#gradle', 'jvm/settings.gradle#gradle']

test.for([
  ['rake check', rake],
  ['cd bin && bundle exec rake', rake],
  ['cd py && python -m tox -e py311', ['py/tox.ini#tox', 'tool.py']],
  ['tox -c py', ['py/tox.ini#tox', 'tool.py']],
  ['uvx --with tox-uv tox@4 --conf=new/pyproject.toml', ['a.js', 'new/pyproject.toml#tox']],
  ['uv run nox -s check', ['noxfile.py#nox', 'tool.py']],
  ['inv check', ['a.js', 'tasks.py#invoke']],
  ['gradle -p jvm/app verify', gradle],
  ['cd jvm && sh gradlew :app:verify', gradle],
  ['grep rake tox.ini', []],
])('the tasks of `%s` are in %j', async ([command, keys]) => {
  expect([...(await run(command, tasks)).keys()].sort()).toEqual(keys)
})

const library = (line) => ({ 'jvm/app/build.gradle': `dependencies {\n  ${line}\n}\n${tasks['jvm/app/build.gradle']}` })

test.for([
  ['rake check', { 'lib/tasks/a.rake': 'exit' }, true],
  ['rake -f ci/jobs.rb', { 'ci/jobs.rb': 'exit' }, true],
  ['cd bin && rake check', { 'bin/rakefile': '' }, true],
  ['cd py && tox', { 'py/toxfile.py': 'exit()' }, true],
  ['tox', { 'setup.cfg': '[tox:tox]\nskip_missing_interpreters = true' }, true],
  ['tox', { 'setup.cfg': '[options]\ninstall_requires = six' }, false],
  ['cd py && tox', { 'py/pyproject.toml': '[project]\nname = "shop"\ndependencies = ["six"]' }, false],
  ['gradle -p jvm check', { 'jvm/buildSrc/src/main/groovy/A.groovy': 'a' }, true],
  ['gradle -p jvm check', library("implementation 'a:b:1'; test.enabled = false"), true],
  ['gradle -p jvm check', library('testImplementation("a:b:1")'), false],
  ['gradle -p jvm check', { 'jvm/gradle.properties': 'version=2.0' }, false],
])('whether the tasks of `%s` are changed by %j: %s', async ([command, changes, isChanged]) => {
  const [before, after] = await Promise.all([run(command, tasks), run(command, { ...tasks, ...changes })])
  expect(isDeepStrictEqual(before, after)).toBe(!isChanged)
})
