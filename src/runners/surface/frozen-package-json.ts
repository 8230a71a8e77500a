import { isDeepStrictEqual } from 'node:util'
import { parseShell } from '../../support/index.js'
import { parseScriptCall, scriptsNamed } from '../commands/package-scripts.js'
import { stripWrappers } from '../commands/wrappers.js'
import { formatPackageJson, parsePackageJson, stringEntries } from '../files/package-json.js'
import type { MixedFile } from '../runner.js'
import { installScript } from './install-scripts.js'

const runnerKeys = ['jest', 'jest-junit', 'mocha', 'vitest', 'ava', 'tap', 'c8', 'nyc', 'jasmine', 'borp']
const testScript = /^(pre|post)?test(:|$)/

/** Freezes the runners' keys, the test and install scripts, the scripts in `alsoFrozen`, and all that those call. */
export function frozenPackageJson(alsoFrozen: string[] = []): MixedFile {
  return { glob: '**/package.json', freeze: (frozen, current) => freeze(frozen, current, alsoFrozen) }
}

function freeze(frozenText: string | undefined, currentText: string | undefined, alsoFrozen: string[]) {
  const current = currentText === undefined ? {} : parsePackageJson(currentText)
  // Nothing can read a broken file, so it cannot smuggle anything in.
  if (!current || frozenText === currentText) return currentText
  const frozen = parsePackageJson(frozenText) ?? {}
  const before = stringEntries(frozen.scripts)
  const scripts = stringEntries(current.scripts)
  const isFixed = (name: string) => installScript.test(name) || (frozenText !== undefined && testScript.test(name))
  const names = withCalledScripts([...before.keys(), ...scripts.keys()].filter(isFixed).concat(alsoFrozen), before)

  const changedKeys = runnerKeys.filter((key) => !isDeepStrictEqual(frozen[key], current[key]))
  const changedScripts = names.filter((name) => before.get(name) !== scripts.get(name))
  if (changedKeys.length + changedScripts.length === 0) return currentText
  for (const key of changedKeys) current[key] = frozen[key]
  if (changedScripts.length > 0) {
    current.scripts = Object.fromEntries([...scripts, ...changedScripts.map((name) => [name, before.get(name)])])
  }
  return formatPackageJson(current, currentText)
}

function withCalledScripts(roots: string[], scripts: Map<string, string>): string[] {
  const names = new Set(roots)
  for (const name of names) {
    const text = scripts.get(name)
    if (text === undefined) continue
    const calls = parseShell(text).flatMap(({ words }) => parseScriptCall(stripWrappers(words).words) ?? [])
    // `yarn jest` would start a new script called `jest`, so names with no script count too.
    const called = calls.flatMap((call) => [...call.names, ...scriptsNamed(call, scripts)])
    for (const other of [`pre${name}`, `post${name}`, ...called]) names.add(other)
  }
  return [...names]
}
