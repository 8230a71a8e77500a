import { join } from 'node:path'
import { onTestFinished, vi } from 'vitest'
import { Store } from '../../src/store/index.js'
import { openTestEnvironment, prepareTree } from '../../src/test-environment/index.js'
import { makeRepo } from '../support/repo.js'

/** A project's environment. `side(edits)` is its tree with some files replaced, and `activities` is all that it has run. */
export async function openInputs(files, settings = {}) {
  const repo = makeRepo(files)
  for (const [name, value] of Object.entries(repo.env)) vi.stubEnv(name, value)
  const store = new Store(join(repo.state, 'store'))
  const filesOf = async (edits) =>
    new Map(
      await Promise.all(
        Object.entries({ ...files, ...edits }).map(async ([path, text]) => [path, await store.add(text)]),
      ),
    )
  const activities = []
  const environment = await openTestEnvironment(
    { root: repo.root, store, files: await filesOf({}), settings: { suite: 'none', ...settings } },
    { onActivity: (activity) => activities.push(activity) },
  )
  onTestFinished(() => {
    environment[Symbol.dispose]()
    vi.unstubAllEnvs()
  })
  const side = (edits = {}) => ({
    key: repo.root + JSON.stringify(edits),
    prepare: async () => {
      activities.push('prepare')
      return prepareTree(environment, await filesOf(edits))
    },
  })
  const timesOf = (activity) => activities.filter((each) => each === activity).length
  return { repo, side, timesOf, tree: await prepareTree(environment, await filesOf({})) }
}

export const outcomes = (results) => results.map(({ outcome }) => outcome)
