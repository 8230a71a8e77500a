import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

export default function setup(project) {
  const temporary = mkdtempSync(join(tmpdir(), 'tieoff-test-'))
  project.provide('temporary', temporary)
  return () => {
    // Overlays and module caches leave folders that their owner may not write.
    execFileSync('chmod', ['-R', 'u+rwX', temporary])
    rmSync(temporary, { recursive: true, force: true })
  }
}
