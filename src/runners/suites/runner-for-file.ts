import { imports } from '../javascript/javascript-files.js'
import { runners } from '../registry.js'
import type { Runner } from '../runner.js'

const modules = { 'node:test': 'node:test', vitest: 'Vitest', '@jest/globals': 'Jest', mocha: 'Mocha' }
const otherRunners = ['ava', 'tap', 'tape', 'uvu', 'bun:test', '@playwright/test']

function named(name: string | undefined, file: string): Runner | undefined {
  return runners.find((runner) => runner.name === name && runner.canRun(file))
}

/** The only runner that can run this file, if its imports settle that. */
export function runnerImportedBy(file: string, text: string): Runner | undefined {
  // node:test's mocks serve under any runner.
  const rest = text.replace(/\{\s*mock\s*\}\s*(from\s*|=\s*require\()['"]node:test['"]/, "''")
  return named(Object.entries(modules).find(([module]) => imports(rest, module))?.[1], file)
}

export function usesUnknownRunner(text: string): boolean {
  return otherRunners.some((module) => imports(text, module))
}

/** The runner for a file when the project gives no hint. */
export function usualRunnerFor(file: string, text: string): Runner | undefined {
  const usesGlobals = /^\s*(describe|it|test)(\.\w+)*\(/m.test(text)
  const likesJest = /^\s*test[.(]|\bjest\.|\bexpect\(.*\)\.(not\.)?to[A-Z]/m.test(text)
  const isUnittest = /\bTestCase\b/.test(text) && !/\bpytest\b|^(async )?def test/m.test(text)
  return (
    named(usesGlobals ? (likesJest ? 'Jest' : 'Mocha') : 'node:test', file) ??
    named(isUnittest ? 'unittest' : 'pytest', file) ??
    runners.find((runner) => runner.canRun(file))
  )
}
