import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { makeFolder } from '../support/files.js'

const project = fileURLToPath(new URL('../..', import.meta.url))

/** The project's files as they stand, committed in a new repository. */
async function repositoryOfProject() {
  const folder = makeFolder()
  const { stdout } = await execa('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: project,
  })
  for (const path of stdout.split('\0').filter((file) => file && existsSync(join(project, file)))) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    cpSync(join(project, path), join(folder, path))
  }
  const git = (...args) =>
    execa('git', ['-c', 'user.name=Tester', '-c', 'user.email=tester@example.invalid', ...args], { cwd: folder })
  await git('init', '-q')
  await git('add', '-A')
  await git('commit', '-qm', 'Start')
  return folder
}

async function tarball() {
  const folder = makeFolder()
  await execa('npm', ['pack', '--pack-destination', folder], { cwd: await cloneWithPackages() })
  return join(folder, readdirSync(folder)[0])
}

async function cloneWithPackages() {
  const cwd = await repositoryOfProject()
  symlinkSync(join(project, 'node_modules'), join(cwd, 'node_modules'))
  return cwd
}

test.for([
  ['the packed tarball', tarball],
  ['a git URL', async () => `git+file://${await repositoryOfProject()}`],
])('%s installs elsewhere, runs the demo, and can be imported', { timeout: 600_000 }, async ([, source]) => {
  const cwd = makeFolder({ 'package.json': '{}' })
  await execa('npm', ['install', '--no-audit', '--no-fund', await source()], { cwd })
  const env = { TIEOFF_HOME: makeFolder(), HOME: makeFolder(), TMPDIR: makeFolder() }
  const { stdout } = await execa('node_modules/.bin/tieoff', ['demo', '--json'], { cwd, env })
  expect(JSON.parse(stdout).steps.map(({ status, rounds }) => `${status} ${rounds}`)).toEqual([
    'verified 2',
    'verified 1',
    'verified 2',
    'verified 2',
  ])
  const imported = await execa('node', ['-e', 'import("tieoff").then(({ run }) => console.log(typeof run))'], { cwd })
  expect(imported.stdout).toBe('function')
})
