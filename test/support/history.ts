import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { makeRepo } from './repo.js'

/** A repository to mine. A change maps a path to its text, to a function of its old text, or to null to remove it. */
export function makeHistory(files, variables = {}) {
  const repo = makeRepo(files, variables)
  const ids = {}
  const commit = (name, message, changes) => {
    for (const [path, change] of Object.entries(changes)) {
      if (change === null) rmSync(join(repo.root, path))
      else repo.write({ [path]: typeof change === 'function' ? change(repo.read(path)) : change })
    }
    repo.git('add', '-A')
    repo.git('commit', '-q', '-m', message)
    ids[name] = repo.git('rev-parse', 'HEAD')
  }
  const nameOf = (id) => Object.keys(ids).findLast((name) => ids[name] === id)
  const out = join(repo.top, 'out')
  return {
    ...repo,
    ids,
    commit,
    nameOf,
    out,
    mine: (...flags) => repo.tieoff('mine', repo.root, '--out', out, ...flags),
  }
}

export const append = (text) => (old) => `${old}${text}`
export const swap = (from, to) => (old) => old.replace(from, to)
export const jsonIn = (folder, name) => JSON.parse(readFileSync(join(folder, name), 'utf8'))
