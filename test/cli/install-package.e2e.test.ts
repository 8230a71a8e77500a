import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { makeFolder } from '../support/files.js'
import { covering } from '../support/thorough.js'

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

const gitUrl = async () => `git+file://${await repositoryOfProject()}`

// Given a git URL, npm builds and packs the project, and then installs that tarball.
test.for(covering([['a git URL', gitUrl]], [['the packed tarball', tarball]]))(
  '%s installs elsewhere, runs the demo, and can be imported',
  { timeout: 600_000 },
  async ([, source]) => {
    const cwd = makeFolder({ 'package.json': '{}' })
    // As variables, these also reach the installation that npm makes to build the project.
    const settings = { npm_config_audit: 'false', npm_config_fund: 'false', npm_config_prefer_offline: 'true' }
    await execa('npm', ['install', await source()], { cwd, env: settings })
    const env = { TIEOFF_HOME: makeFolder(), HOME: makeFolder(), TMPDIR: makeFolder() }
    const { stdout } = await execa('node_modules/.bin/tieoff', ['demo', '--json'], { cwd, env })
    expect(JSON.parse(stdout).steps.map(({ status, rounds }) => `${status} ${rounds}`)).toEqual([
      'verified 2',
      'verified 1',
      'verified 2',
      'verified 2',
    ])
    const pageScripts = readdirSync(join(cwd, 'node_modules/tieoff/dist/browser'))
    expect(pageScripts).toEqual(expect.arrayContaining(['page.js', 'diff.js', 'review.js', 'comments.js']))
    const imported = await execa('node', ['-e', 'import("tieoff").then(({ run }) => console.log(typeof run))'], { cwd })
    expect(imported.stdout).toBe('function')
  },
)
