import { readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import type { ExecContext } from '../../runners/index.js'
import { assetPath, fillFolder } from '../../support/index.js'

/** Variables under which a Node or Python check cannot be passed by the code under test exiting 0 in the middle of it. */
export function exitGuard({ root, env }: ExecContext, sealed: string[], folder: string): Record<string, string> {
  // With no sandbox, an earlier check may have written here.
  fillFolder(folder, {
    'guard.cjs': readFileSync(assetPath('exit-guard/guard.cjs')),
    'sitecustomize.py': readFileSync(assetPath('exit-guard/sitecustomize.py')),
    'check.json': JSON.stringify({ root, sealed }),
  })
  return {
    NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(join(folder, 'guard.cjs'))}`,
    PYTHONPATH: [folder, env.PYTHONPATH].filter(Boolean).join(delimiter),
  }
}
