import { readFileSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import type { Site } from '../runners/runner.js'
import { assetPath } from '../support/assets.js'
import { emptyFolder } from '../support/paths.js'

/** Variables under which a Node or Python check cannot be passed by the code under test exiting 0 in the middle of it. */
export function exitGuard({ root, env }: Site, sealed: string[], folder: string): Record<string, string> {
  // With no sandbox, an earlier check may have written here.
  emptyFolder(folder)
  for (const name of ['guard.cjs', 'sitecustomize.py'])
    writeFileSync(join(folder, name), readFileSync(assetPath(`exit-guard/${name}`)))
  writeFileSync(join(folder, 'check.json'), JSON.stringify({ root, sealed }))
  return {
    NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(join(folder, 'guard.cjs'))}`,
    PYTHONPATH: [folder, env.PYTHONPATH].filter(Boolean).join(delimiter),
  }
}
