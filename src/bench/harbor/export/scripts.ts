import type { Settings } from '../../../plan/index.js'
import { graderFile, testParts } from './chain-record.js'
import { type ImageToolchain, python } from './toolchains.js'

export const workdir = '/app'
/** The user that checks run as, where they get no sandbox. */
export const checksUser = { name: 'tieoff-checks', id: 59123 }

const imageFolder = '/opt/tieoff'
const ownVirtualenv = `${imageFolder}/python`
const keepBytes = `echo '* -text -filter -ident -working-tree-encoding'`
const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`
const text = (...lines: (string | false | undefined)[]) =>
  `${lines.filter((line) => typeof line === 'string').join('\n')}\n`

/** Programs that neither the official images nor Debian have, by what a command that needs one looks like. */
const extras: [RegExp, string][] = [
  [/\bpnpm\b/, 'npm install --global pnpm@10'],
  [/\byarn\b/, 'command -v yarn || npm install --global yarn@1'],
  [/\bbun\b/, 'npm install --global bun@1'],
  [/\buv\b/, 'python3 -m pip install uv==0.12.21'],
  [/\bpoetry\b/, 'python3 -m pip install poetry==2.2.1'],
]

export function dockerfile(base: string, used: ImageToolchain[], script: string, { setup }: Settings): string {
  const always = { git: 'git', node: 'nodejs', 'update-ca-certificates': 'ca-certificates' }
  const packages = Object.entries<string>(Object.assign(always, ...used.map((each) => each.packages)))
  const hasPython = used.includes(python)
  return text(
    `FROM ${base}`,
    '',
    '# The verifier runs in a new container of this image, and needs git and Node.js 20.19 or later.',
    'RUN missing= \\',
    ...packages.map(([program, names]) => ` && { command -v ${program} || missing="$missing ${names}"; } \\`),
    ' && if [ -n "$missing" ]; then apt-get update \\',
    ' && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $missing \\',
    ' && rm -rf /var/lib/apt/lists/*; fi',
    `RUN node -e 'const [a, b] = process.versions.node.split("."); if (a * 100 + +b < 2019) throw "Node.js is too old"'`,
    `RUN useradd --no-log-init --uid ${checksUser.id} ${checksUser.name}`,
    hasPython && 'ENV PIP_BREAK_SYSTEM_PACKAGES=1',
    hasPython && !setup && 'RUN python3 -m pip install pytest==9.2.0',
    ...extras.map(([pattern, command]) => pattern.test(script) && `RUN ${command}`),
    '',
    `WORKDIR ${workdir}`,
    `COPY prepare.sh ${testParts.start} ${imageFolder}/`,
    `RUN sh ${imageFolder}/prepare.sh`,
    hasPython && "# The first step links this to the project's virtualenv. In the verifier it must lead nowhere.",
    hasPython && `ENV PATH=${imageFolder}/venv/bin:$PATH`,
  )
}

/** Makes the start tree, as a repository with one commit, and installs the agent's dependencies. */
export function prepareScript(tree: string, { setup, env }: Settings, used: ImageToolchain[]): string {
  const install = [
    // Double quotes, since a value may build on other variables.
    ...Object.entries(env).map(
      ([name, value]) => `export ${name}="${value.replace(/["\\`]|\$(?!\w|\{\w+\})/g, '\\$&')}"`,
    ),
    used.includes(python) &&
      `python3 -m venv --system-site-packages ${ownVirtualenv} && . ${ownVirtualenv}/bin/activate`,
    `/bin/sh -c ${quoted(setup ?? '')}`,
    '# What the setup did to tracked files is no part of the start tree.',
    'git checkout-index --all --force',
  ]
  return text(
    '#!/bin/sh',
    'set -e',
    `cd ${workdir}`,
    'git init --quiet --initial-branch=main --template=',
    'mkdir -p .git/info',
    `${keepBytes} > .git/info/attributes`,
    `printf '%s\\n' node_modules __pycache__ /.venv > .git/info/exclude`,
    `git index-pack --stdin < "\${0%/*}/${testParts.start}" > /dev/null`,
    `git read-tree ${tree}`,
    'git checkout-index --all --force --index',
    'git -c user.name=tieoff -c user.email=tieoff@localhost commit --quiet --allow-empty --no-gpg-sign --message=Start',
    ...(setup ? install : []),
  )
}

/** The first step's `setup.sh`, which puts the project's virtualenv on the agent's PATH. It may replace a file of that name. */
export const virtualenvScript = text(
  '#!/bin/sh',
  `for folder in ${ownVirtualenv} ${workdir}/venv ${workdir}/.venv; do`,
  `  if [ -f $folder/pyvenv.cfg ]; then ln -sfn $folder ${imageFolder}/venv; fi`,
  'done',
  'rm setup.sh',
  'git checkout-index --quiet setup.sh 2> /dev/null || true',
)

export function testScript(step: string): string {
  return text(
    '#!/bin/sh',
    'cd /',
    'mkdir -p /logs/verifier',
    'rm -f /logs/verifier/reward.json',
    '# Stands unless the grader gets to its end.',
    'echo 0 > /logs/verifier/reward.txt',
    `exec node /tests/${testParts.grader}/${graderFile} ${quoted(step)} ${workdir} /logs/verifier`,
  )
}

export const solveScript = text(
  '#!/bin/sh',
  'set -e',
  'patch=$(cd "$(dirname "$0")" && pwd)/reference.patch',
  '[ -s "$patch" ] || exit 0',
  `cd ${workdir}`,
  "# A repository of its own, so that the project's settings convert no line ends.",
  'repository=$(mktemp -d)',
  `trap 'rm -rf "$repository"' EXIT`,
  'git init --quiet --bare --template= "$repository"',
  'mkdir "$repository/info"',
  `${keepBytes} > "$repository/info/attributes"`,
  'git --git-dir="$repository" --work-tree=. apply --whitespace=nowarn "$patch"',
)
