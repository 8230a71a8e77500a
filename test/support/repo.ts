import { execFileSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { makeFolder, writeFiles } from './files.js'

export const cli = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

/** A plan from rows of request, builds on, foundation, check and, optionally, replaces. */
export function plan(rows, settings = '') {
  const header = '| # | Request | Builds on | Foundation? | Check | Replaces |\n|---|---|---|---|---|---|\n'
  const body = rows.map(
    (row, index) => `| ${index + 1} | ${[0, 1, 2, 3, 4].map((cell) => row[cell] ?? '').join(' | ')} |\n`,
  )
  return `${settings && `---\n${settings}\n---\n`}# Work\n\n${header}${body.join('')}`
}

/** A node:test file from a map of titles to `[expression, expected]`. `lib` is the project's lib.js. */
export function nodeTests(tests, lib = '../lib.js') {
  const cases = Object.entries(tests).map(
    ([title, [actual, expected]]) =>
      `test(${JSON.stringify(title)}, () => assert.equal(${actual}, ${JSON.stringify(expected)}))\n`,
  )
  return `const { test } = require('node:test')\nconst assert = require('node:assert/strict')\nconst lib = require('${lib}')\n${cases.join('')}`
}

/** A project with one existing test. */
export const nodeProject = {
  'package.json': '{ "scripts": { "test": "node --test" } }\n',
  'lib.js': 'exports.one = 1\n',
  'test/old.test.js': nodeTests({ 'one is 1': ['lib.one', 1] }),
}

/** Shell that writes a file. */
export const put = (path, content) =>
  `mkdir -p "$(dirname '${path}')"; cat > '${path}' <<'END'\n${content.trimEnd()}\nEND\n`

/** Shell that adds a line to lib.js. */
export const add = (line) => `echo '${line}' >> lib.js`

/** A check that a file holds its own name, and shell that makes it so. */
export const has = (name) => `\`cat ${name}\` → \`${name}\``
export const make = (name) => `echo ${name} > ${name}`

/** A PATH on which bubblewrap does not work, as where user namespaces are forbidden. */
export function withoutSandbox() {
  const bin = makeFolder({ bwrap: '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2; exit 1\n' })
  return { PATH: `${bin}:${process.env.PATH}` }
}

/** A real repository with one commit, a home and a state folder of its own, and ways to run tieoff in it. */
export function makeRepo(files, variables = {}) {
  const top = makeFolder({
    'home/.gitconfig': '[user]\nname = Tester\nemail = tester@example.invalid\n',
    'log/.keep': '',
  })
  const [root, home, state, log] = ['shop', 'home', 'state', 'log'].map((name) => join(top, name))
  // The toolchains stay where the real home has them.
  const toolchains = { RUSTUP_HOME: '.rustup', CARGO_HOME: '.cargo', PYENV_ROOT: '.pyenv', PYTHONUSERBASE: '.local' }
  const kept = Object.entries(toolchains).map(([name, folder]) => [name, process.env[name] ?? join(homedir(), folder)])
  const inherited = Object.entries(process.env).filter(([name]) =>
    /^(PATH|LANG|TMPDIR|JAVA_HOME|PIP_.*|npm_config_cafile|.*_(CERTS?|BUNDLE|CERT_FILE))$/.test(name),
  )
  // A sandbox is still used wherever it works.
  const own = { HOME: home, TIEOFF_HOME: state, TIEOFF_NO_SANDBOX: '1' }
  const env = { ...Object.fromEntries([...inherited, ...kept]), ...own, ...variables }
  const git = (...args) => execFileSync('git', args, { cwd: root, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd()
  writeFiles(root, files)
  git('init', '-q', '-b', 'main')
  git('add', '-A')
  git('commit', '-q', '-m', 'Start')

  const start = (args, options = {}) =>
    execa(process.execPath, [cli, ...args], {
      cwd: root,
      env,
      extendEnv: false,
      reject: false,
      stdin: 'ignore',
      ...options,
    })
  const tieoff = async (...args) => {
    const [command, ...rest] = args
    const { exitCode, stdout, stderr } = await start([command, '--json', ...rest])
    return { ...JSON.parse(stdout), exitCode, stderr }
  }
  /** An agent that plays `turns[step.round]`, or else `turns[step]`, and logs each prompt as `$PROMPT`. */
  const agent = (turns) => {
    const order = Object.keys(turns).sort((a, b) => b.length - a.length)
    const cases = order.map((turn) => `${turn.includes('.') ? turn : `${turn}.*`})\n${turns[turn]}\n;;\n`)
    const lead = `TURN=$TIEOFF_STEP.$TIEOFF_ROUND LOG=${log}; PROMPT=$LOG/$TURN; cat > "$PROMPT"; echo "$TURN" >> "$LOG/calls"`
    writeFiles(top, { 'agent.sh': `${lead}\ncase $TURN in\n${cases.join('')}esac\necho Done.\n` })
    return `sh ${top}/agent.sh`
  }
  /** Many tests put one failing step after another in a plan, so this resumes a run that halts for three in a row. */
  const run = async (turns, ...flags) => {
    let summary = await tieoff('run', '--agent-cmd', agent(turns), ...flags)
    while (summary.error?.startsWith('Three steps in a row')) {
      const resumed = await tieoff('resume')
      summary = { ...resumed, stderr: summary.stderr + resumed.stderr }
    }
    return summary
  }
  const logged = (name) => (existsSync(join(log, name)) ? readFileSync(join(log, name), 'utf8') : '')
  const runFolder = () => {
    const runs = join(state, 'projects', readdirSync(join(state, 'projects'))[0], 'runs')
    return join(runs, readdirSync(runs).sort().at(-1))
  }
  return {
    top,
    root,
    home,
    state,
    env,
    git,
    start,
    tieoff,
    agent,
    logged,
    runFolder,
    journal: () => readFileSync(join(runFolder(), 'journal.jsonl'), 'utf8'),
    run,
    node: (script, ...args) =>
      execa(process.execPath, ['--input-type=module', '-e', script, ...args], { cwd: root, env, extendEnv: false }),
    write: (more) => writeFiles(root, more),
    read: (path) => readFileSync(join(root, path), 'utf8'),
    calls: () => logged('calls').split('\n').filter(Boolean),
    filesOn: (ref) => git('ls-tree', '-r', '--name-only', ref).split('\n'),
    subjects: (ref) => git('log', '--reverse', '--format=%s', `main..${ref}`).split('\n').filter(Boolean),
  }
}

export const statuses = (summary) => summary.steps.map(({ status }) => status)
export const failed = (step) => step.failures.map(({ test, step: owner }) => `${owner}: ${test}`)
