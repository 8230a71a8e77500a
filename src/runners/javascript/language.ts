import type { LanguageTraits, Runner } from '../runner.js'
import { javaScriptDetector } from './detect-commands.js'
import { imports, isJavaScriptFile, isJavaScriptTestFile } from './javascript-files.js'

export const javaScript: LanguageTraits & Pick<Runner, 'isTestFile'> = {
  language: 'javascript',
  manifests: ['package.json'],
  canRun: isJavaScriptFile,
  isTestFile: isJavaScriptTestFile,
  loadsFilesApart: true,
  usesTestScript: true,
  detector: javaScriptDetector,
}

/** The module that a test file takes `test` from. One that is later in the list may only lend it `expect`. */
export function importedTestModule(text: string): string | undefined {
  // node:test's mocks serve under any runner.
  const rest = text.replace(/\{\s*mock\s*\}\s*(from\s*|=\s*require\()['"]node:test['"]/, "''")
  return ['node:test', 'vitest', '@jest/globals', 'mocha'].find((module) => imports(rest, module))
}

export function importsUndrivenRunner(text: string): boolean {
  return ['ava', 'tap', 'tape', 'uvu', 'bun:test', '@playwright/test'].some((module) => imports(text, module))
}

export function usesTestGlobals(text: string): boolean {
  return /^\s*(describe|it|test)(\.\w+)*\(/m.test(text)
}
