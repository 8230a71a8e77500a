import { expect, test } from 'vitest'
import { traceCommand } from '../../../src/runners/commands/trace-command.js'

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
const run = async (command, changes = {}) => {
  const tree = { ...files, ...changes }
  const found = await traceCommand(command, { files: Object.keys(tree), read: async (path) => tree[path] })
  return [...found.files].sort()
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
  ['dotenv -e ./.env -- npm run loop', []],
  ['bundle exec ./x.sh', ['tool.py', 'x.sh']],
  ['go run ./cmd/x data.txt', ['cmd/x/main.go']],
  ['cargo run -q -- x', ['src/main.rs']],
  ['cargo run --bin other', ['src/bin/other.rs']],
  ['npx shop total', ['cli.js']],
  ['npm run -s check', ['a.js', 'tool.py', 'x.sh']],
  ['npm run loop', []],
  ['cmd=(node a.js); "$cmd"', ['a.js']],
  ['local -a cmd=(node a.js)', ['a.js']],
  ['all=(\n  ./a.js\n  ./cli.js\n)', ['a.js', 'cli.js']],
  ['cmd=(cd bin); node a.js', ['a.js']],
  ['RUN=a.js; RUN+=" --all"; node $RUN', ['a.js']],
  ['node $(cat flags) a.js', ['a.js']],
  ['python3 `cat flags` tool.py', ['tool.py']],
  ['make -j 2 check', ['Makefile', 'tool.py']],
  ['just check', ['a.js', 'justfile']],
])('`%s` runs %j', async ([command, keys]) => {
  expect(await run(command)).toEqual(keys)
})

test('a script that calls one of its own name from another folder is followed to an end', async () => {
  const scripts = await run('sh run.sh', { 'run.sh': 'cd bin && "$PWD/run.sh"', 'bin/run.sh': 'node ../a.js' })
  expect(scripts).toEqual(['a.js', 'bin/run.sh', 'run.sh'])
})

const tasks = {
  Rakefile: "task :check do\n  ruby 'a.js'\nend\n",
  'rakelib/more.rake': 'task(:more) { sh "python tool.py" }',
  'py/tox.ini':
    '[testenv]\ncommands =\n  # first\n  py3{10,11}: {envpython} {toxinidir}/../tool.py {posargs}\ndeps = a.js\n',
  'py/pyproject.toml': '[project]\nname = "shop"\n',
  'noxfile.py': 'def check(session):\n    session.run(\n        "python", "tool.py", external=True)\n',
  'tasks.py': 'def check(c):\n    c.run("node a.js")\n',
}
const rake = ['Rakefile', 'a.js', 'rakelib/more.rake', 'tool.py']

test.for([
  ['rake check', rake],
  ['cd bin && bundle exec rake', rake],
  ['cd py && python -m tox -e py311', ['py/tox.ini', 'tool.py']],
  ['tox -c py', ['py/tox.ini', 'tool.py']],
  ['uv run nox -s check', ['noxfile.py', 'tool.py']],
  ['inv check', ['a.js', 'tasks.py']],
  ['grep rake tox.ini', []],
])('the tasks of `%s` are in %j', async ([command, keys]) => {
  expect(await run(command, tasks)).toEqual(keys)
})
