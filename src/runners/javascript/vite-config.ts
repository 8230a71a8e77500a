import { join } from 'node:path'
import { readRegularFile } from '../files/read.js'
import type { ExecContext, MixedFile, ProjectFiles } from '../runner.js'
import { findLocalImports } from './javascript-files.js'

const configNames = ['js', 'mjs', 'cjs', 'ts', 'mts', 'cts'].map((ending) => `vite.config.${ending}`)
const mayHaveTestKey = /(^|[{,])\s*["']?test["']?\s*(:(?!\s*\/[^/*])|[,}])|\.test\s*=[^=]/m
const plainTestKey = /(?<![\w.$-])(["']?)test\1(?=\s*:\s*\{)/g

/** The Vite configurations that hold Vitest's settings, in themselves or in a file that they import. */
export async function configsWithTests(project: ProjectFiles): Promise<string[]> {
  const found: string[] = []
  for (const file of project.files.filter((path) => /(^|\/)vite\.config\.\w+$/.test(path))) {
    const parts = [file, ...(await findLocalImports(project, file)).filter((path) => !path.endsWith('.json'))]
    const texts = await Promise.all(parts.map((path) => project.read(path)))
    if (texts.some((text = '') => mayHaveTestKey.test(text))) found.push(file)
  }
  return found
}

/** Renames a `test` key that the frozen configuration didn't have, so that Vitest ignores it. */
export const viteConfig: MixedFile = {
  glob: '**/vite.config.*',
  freeze(frozen, current) {
    if (frozen !== undefined && mayHaveTestKey.test(frozen)) return frozen
    return current === frozen ? current : current?.replace(plainTestKey, '$1ignoredTest$1')
  },
}

/**
 * Whether the configuration has changed in a way that could hide a `test` key from `viteConfig`.
 * A key in plain sight has been through the freeze, so the plan allows it.
 */
export async function mayHideSettings(start: ProjectFiles, context: ExecContext): Promise<boolean> {
  for (const name of configNames) {
    const text = await readRegularFile(join(context.root, name))
    if (text?.match(plainTestKey)) continue
    const before = start.files.includes(name) ? await start.read(name) : undefined
    if (text !== before) return true
  }
  return false
}
