import { mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect } from 'vitest'
import { findSuites } from '../../../src/runners/suites/find-suites.js'
import { createExecContext, readProjectFiles } from '../../support/exec-context.js'
import { makeFolder } from '../../support/files.js'

const ownModules = fileURLToPath(new URL('../../../node_modules', import.meta.url))
export const everything = { all: true, files: [] }

/** A project whose test script is `script`, with these packages linked into its node_modules. */
export function makeProject(script, files, packages = [], modules = ownModules) {
  const root = makeFolder({ 'package.json': JSON.stringify({ scripts: { test: script } }), ...files })
  mkdirSync(join(root, 'node_modules'), { recursive: true })
  for (const name of packages) symlinkSync(join(modules, name), join(root, 'node_modules', name))
  return root
}

/** Runs the project's first suite, and gives the report with its parts keyed by id and by file. */
export async function runProject(root, selection = everything, options = {}) {
  const suite = options.suite ?? (await findSuites(readProjectFiles(root), options.setting, []))[0]
  const run = await suite.run(createExecContext(root, options), selection)
  expect(run).toMatchObject({ kind: 'ran' })
  const { tests, problems } = run.report
  return {
    tests,
    problems,
    outcomes: Object.fromEntries(tests.map(({ id, outcome }) => [id, outcome])),
    message: (id) => tests.find((test) => test.id === id)?.message,
    problem: (file) =>
      problems
        .filter((problem) => problem.file === file)
        .map(({ message }) => message)
        .join('\n'),
  }
}
