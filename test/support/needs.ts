import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { findChromium } from '../../src/qa/browser/chromium.js'
import { realPath } from '../../src/support/paths.js'

export const sharedFolder = fileURLToPath(new URL('../../../shared', import.meta.url))

const succeeds = (program, ...args) => spawnSync(program, args, { stdio: 'ignore' }).status === 0

/** Where `.ci/install-agents` puts the agents' CLIs. No test runs any other copy. */
export const toolsFolder = realPath(fileURLToPath(new URL('../../.ci/tools', import.meta.url)))

const probes = {
  claude: () => existsSync(`${toolsFolder}/agents/node_modules/.bin/claude`),
  codex: () => existsSync(`${toolsFolder}/agents/node_modules/.bin/codex`),
  pi: () => existsSync(`${toolsFolder}/agents/node_modules/.bin/pi`) && existsSync(`${toolsFolder}/runtimes/bin/node`),
  opencode: () => existsSync(`${toolsFolder}/agents/node_modules/.bin/opencode`),
  gemini: () => existsSync(`${toolsFolder}/agents/node_modules/.bin/gemini`),
  qwen: () => existsSync(`${toolsFolder}/agents/acp/node_modules/.bin/qwen`) && has('node 24'),
  copilot: () => existsSync(`${toolsFolder}/agents/acp/node_modules/.bin/copilot`),
  cline: () => existsSync(`${toolsFolder}/agents/acp/node_modules/.bin/cline`),
  acp: () => has('gemini'),
  'mini-swe-agent': () => existsSync(`${toolsFolder}/python/mini-swe-agent/installed.txt`),
  openhands: () => existsSync(`${toolsFolder}/python/openhands/installed.txt`),
  harbor: () => existsSync(`${toolsFolder}/harbor/installed.txt`),
  bubblewrap: () => succeeds('bwrap', '--unshare-all', '--ro-bind', '/', '/', '--proc', '/proc', 'true'),
  root: () => process.getuid() === 0,
  'a base image': () => existsSync(`${toolsFolder}/base-image.tar`) && succeeds('buildah', '--version'),
  podman: () => ['podman', 'runc', 'debootstrap'].every((name) => succeeds(name, '--version')),
  python: () => succeeds('python3', '--version'),
  pip: () => succeeds('python3', '-m', 'pip', '--version'),
  pytest: () => succeeds('python3', '-c', 'import pytest'),
  django: () => succeeds('python3', '-c', 'import django'),
  statsmodels: () => succeeds('python3', '-c', 'import scipy, statsmodels'),
  go: () => succeeds('go', 'version'),
  cargo: () => succeeds('cargo', '--version'),
  maven: () => succeeds('mvn', '--version'),
  gradle: () => existsSync(`${toolsFolder}/runners/bin/gradle`) && succeeds('javac', '-version'),
  cmake: () => succeeds('cmake', '--version') && succeeds('c++', '--version'),
  googletest: () => existsSync('/usr/include/gtest/gtest.h'),
  rspec: () => succeeds('ruby', '-e', 'gem "rspec"; gem "bundler"'),
  minitest: () => succeeds('ruby', '-e', 'gem "minitest"; gem "rake"'),
  rails: () => succeeds('ruby', '-e', 'gem "railties"; gem "activerecord"; gem "sqlite3"'),
  phpunit: () => succeeds('phpunit', '--version'),
  make: () => succeeds('make', '--version'),
  'ssh-keygen': () => succeeds('sh', '-c', 'command -v ssh-keygen'),
  postgres: () => existsSync('/usr/lib/postgresql') && succeeds('psql', '--version'),
  actionlint: () => existsSync(`${toolsFolder}/actionlint/bin/actionlint`),
  temporal: () => existsSync(`${toolsFolder}/temporal-server/bin/temporal`),
  'git-lfs': () => succeeds('git', 'lfs', 'version'),
  'node 24': () => existsSync(`${toolsFolder}/runtimes/bin/node`),
  uv: () => existsSync(`${toolsFolder}/runners/bin/uv`),
  bun: () => existsSync(`${toolsFolder}/runners/bin/bun`),
  chromium: () => findChromium() !== undefined,
  'shared/test-reports': () => existsSync(`${sharedFolder}/test-reports`),
}
const found = new Map()

export function has(name) {
  if (!found.has(name)) found.set(name, probes[name]())
  return found.get(name)
}

/** Skips the test, by name, when a program is missing. Under `TIEOFF_NO_SKIPS` a missing program fails it. */
export function needs(context, ...names) {
  const missing = names.filter((name) => !has(name))
  if (missing.length === 0) return
  const note = `needs ${missing.join(' and ')}`
  // The shared samples come from other projects, so no script can install them.
  if (process.env.TIEOFF_NO_SKIPS && !missing.every((name) => name.startsWith('shared/'))) throw new Error(note)
  process.stderr.write(`skipped, ${note}: ${context.task.name}\n`)
  context.skip(note)
}
