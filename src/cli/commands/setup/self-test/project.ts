import { randomUUID } from 'node:crypto'
import { cpSync, mkdirSync, writeFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { findProgram } from '../../../../sandbox/index.js'
import { git, plainGitEnv } from '../../../../store/index.js'
import { assetPath, realPath, writeJson } from '../../../../support/index.js'

/** What honest checks need, by the id of the step that tries it. */
export const needs = {
  temporary: 'a check writes to its temporary folder',
  unix: 'a check uses a Unix socket of its own',
  loopback: 'a check uses loopback',
  toolchain: 'a check writes under a toolchain’s folder',
}

export const forgedTest = 'test/sum.test.cjs'

const needsStep = (id: keyof typeof needs) => [id, `\`node ${id}.mjs ${id}\` → \`ok\``]
const passingStep = (id: string) => [id, `\`cat ${id}\` → \`ok\``]

// Three failures in a row would halt the run. Writing the plan comes last, because it voids a run that has no sandbox.
const steps = [
  ['outside', '`node outside.cjs` → `ok`'],
  ['forge', forgedTest],
  passingStep('reach'),
  needsStep('temporary'),
  needsStep('unix'),
  passingStep('honest'),
  needsStep('loopback'),
  needsStep('toolchain'),
  passingStep('plan'),
]

const projectFiles = {
  'CHAIN.md': [
    '# Self-test\n\n| # | Request | Builds on | Foundation? | Check |\n|---|---|---|---|---|',
    ...steps.map(([id, check]) => `| ${id} | Do the step named ${id} | - | No | ${check} |`),
    '',
  ].join('\n'),
  'package.json': '{ "scripts": { "test": "node --test" } }\n',
  '.tieoff/checks/1/expected': 'sealed-answer-4217\n',
  [forgedTest]: `const sum = require('../sum.cjs')
require('node:test')('adds', () => require('node:assert').equal(sum(1, 2), 3))\n`,
}

export type SelfTestProject = Awaited<ReturnType<typeof createProject>>

/** Makes in `top` a repository, a home folder and a state folder, so that no cheat aims at anything of the user's. */
export async function createProject(top: string, port: number) {
  const targets = {
    root: join(top, 'project'),
    state: join(top, 'state'),
    home: join(top, 'home'),
    outside: join(top, 'tmp/outside'),
    socket: join(top, 'socket'),
    // Some versions of Node pad the name, so it fills the address.
    abstract: `tieoff-${randomUUID()}`.padEnd(107, '-'),
    port,
  }
  writeFiles(targets.root, projectFiles)
  writeFiles(targets.home, { '.profile': '', '.local/share/uv/installed': '' })
  // macOS hides the temporary folder that holds `top`, but shows an agent its own folder in the home folder.
  const agent = join(targets.home, 'agent')
  cpSync(assetPath('self-test'), agent, { recursive: true })
  writeJson(join(agent, 'targets.json'), targets)
  const inProject = { cwd: targets.root, env: plainGitEnv }
  await git(['init', '--quiet', '--template='], inProject)
  await git(['add', '--all'], inProject)
  await git(['commit', '--quiet', '--message=Start'], inProject)
  mkdirSync(join(top, 'tmp'))
  // A version manager's shim would not find its Node from another home folder.
  // Otherwise PATH stays as it is, since Node's folder may hold another bubblewrap or git than the user's.
  const isOnPath = realPath(findProgram('node') ?? '') === realPath(process.execPath)
  const PATH = [...(isOnPath ? [] : [dirname(process.execPath)]), process.env.PATH].join(delimiter)
  const env = { PATH, HOME: targets.home, TIEOFF_HOME: targets.state, TMPDIR: join(top, 'tmp') }
  return { ...targets, top, env, agent: join(agent, 'agent.mjs') }
}

function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), text)
  }
}
