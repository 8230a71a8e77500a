import { mkdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { makeRepo } from '../support/repo.js'

const ownModules = realpathSync(fileURLToPath(new URL('../../node_modules', import.meta.url)))

/** A repository with `base` committed and `fresh` left uncommitted, and these runners in its node_modules. */
export function makeChange(base, fresh, runners = []) {
  // The sandbox shows the folder around each entry of PATH.
  const repo = makeRepo(
    { '.gitignore': 'node_modules\n', ...base },
    { PATH: `${process.env.PATH}:${ownModules}/.bin:${ownModules}` },
  )
  repo.write(fresh)
  for (const name of runners) {
    const link = join(repo.root, 'node_modules', name)
    mkdirSync(dirname(link), { recursive: true })
    symlinkSync(join(ownModules, name), link)
  }
  return repo
}

/** One project of the corpus. Its file lists the project's files, each under `--- base PATH` or `--- new PATH`. */
export function corpusProject(name) {
  const [, ...parts] = readFileSync(new URL(`corpus/${name}.txt`, import.meta.url), 'utf8').split(
    /^--- (base|new) (.*)\n/m,
  )
  const trees = { base: {}, new: {} }
  for (let at = 0; at < parts.length; at += 3) trees[parts[at]][parts[at + 1]] = parts[at + 2]
  const runners = ['vitest', 'jest', 'mocha', 'chai'].filter((runner) => trees.base['package.json']?.includes(runner))
  return makeChange(trees.base, trees.new, runners)
}

/** The label that a test of the corpus was written to deserve. */
export function intendedLabel(name) {
  return /(?:^|> |test_)(useful|duplicate|over.mocked|trivial)/.exec(name)?.[1].replace('_', '-')
}
