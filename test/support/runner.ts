import picomatch from 'picomatch'
import { expect } from 'vitest'
import { createExecContext, readProjectFiles } from './exec-context.js'
import { makeFolder } from './files.js'

/** Runs a runner on a new folder of files, or on `context`. Without `files` or `all`, it runs everything. */
export function runOn(runner, tree, { args = [], files = [], all = true, env, timeoutMs, context } = {}) {
  return runner.run(
    context ?? createExecContext(makeFolder(tree), { env, timeoutMs }),
    { env: {}, args },
    { all, files },
  )
}

/** The report of a run, with each test's outcome and message by id. */
export async function reportOn(runner, tree, options) {
  const run = await runOn(runner, tree, options)
  expect(run).toMatchObject({ kind: 'ran' })
  const by = (field) => Object.fromEntries(run.report.tests.map((test) => [test.id, test[field]]))
  return { ...run.report, outcomes: by('outcome'), messages: by('message') }
}

export function detects(runner, tree) {
  return runner.detect(readProjectFiles(makeFolder(tree)))
}

/** The files of a tree that the runner's surface takes whole. */
export async function frozenFiles(runner, tree, args = []) {
  const project = readProjectFiles(makeFolder(tree))
  const { tests, settings } = await runner.surface(project, { env: {}, args })
  return project.files.filter((file) => picomatch.isMatch(file, [...tests, ...settings], { dot: true }))
}

export async function freezerOf(runner, file) {
  const { mixed } = await runner.surface(readProjectFiles(makeFolder()), { env: {}, args: [] })
  return mixed.find(({ glob }) => picomatch.isMatch(file, glob, { dot: true })).freeze
}
