import { cpSync, mkdtempSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import type { Site } from '../runners/runner.js'
import { assetPath } from '../support/assets.js'

/** Variables under which a Node or Python check cannot be passed by the code under test exiting 0 in the middle of it. */
export function exitGuard({ root, scratch, env }: Site, sealed: string[]): Record<string, string> {
  const folder = mkdtempSync(join(scratch, 'exit-guard-'))
  cpSync(assetPath('exit-guard'), folder, { recursive: true })
  writeFileSync(join(folder, 'check.json'), JSON.stringify({ root, sealed }))
  return {
    NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(join(folder, 'guard.cjs'))}`,
    PYTHONPATH: [folder, env.PYTHONPATH].filter(Boolean).join(delimiter),
  }
}
