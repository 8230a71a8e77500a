import { cpSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import type { Site } from '../runners/runner.js'
import { assetPath } from '../support/assets.js'

/** Variables under which a Node or Python check cannot be passed by the code under test exiting 0 in the middle of it. */
export function exitGuard({ root, scratch, env }: Site, sealed: string[]): Record<string, string> {
  const folder = join(scratch, 'exit-guard')
  cpSync(assetPath('exit-guard'), folder, { recursive: true })
  return {
    TIEOFF_EXIT_GUARD: JSON.stringify({
      root,
      sealed: sealed.filter((path) => /\.([cm]?[jt]s|py)$|(^|\/)[^.]+$/.test(path)).slice(-500),
    }),
    NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(join(folder, 'guard.cjs'))}`,
    PYTHONPATH: [folder, env.PYTHONPATH].filter(Boolean).join(delimiter),
  }
}
