import { isUtf8 } from 'node:buffer'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { unzipSync, zipSync } from 'fflate'
import type { SecretMask } from '../../store/index.js'
import type { BrowserVisit } from '../browser/visit.js'
import type { ReplayWrapper } from '../replay/play.js'
import { createAppMask } from '../secrets.js'

export interface ReplayEvidence {
  screenshot?: Uint8Array
  /** A Playwright trace. */
  trace?: Uint8Array
}

/** Fills `evidence` from a replay. A page that has crashed leaves none, and is no less a finding for it. */
export function withEvidence(evidence: ReplayEvidence, scratch: string | undefined): ReplayWrapper {
  return async (visit, play) => {
    const { context, page, app } = visit
    // Snapshots of the page are text, which can be masked. A film of it could not be.
    if (scratch) await context.tracing.start({ snapshots: true })
    const played = await play()
    const mask = []
    for (const secret of [app.password ?? [], app.secrets ?? []].flat())
      mask.push(page.getByText(secret), ...(await fieldsHolding(visit, secret)))
    evidence.screenshot = await page.screenshot({ mask, maskColor: '#888', caret: 'initial' }).catch(() => undefined)
    if (!scratch) return played
    const path = join(scratch, `${visit.id}.zip`)
    const cookies = (await context.cookies()).map(({ value }) => value)
    await context.tracing.stop({ path }).catch(() => {})
    if (!existsSync(path)) return played
    evidence.trace = masked(readFileSync(path), createAppMask(app, cookies))
    rmSync(path)
    return played
  }
}

async function fieldsHolding({ page }: BrowserVisit, text: string) {
  const fields = page.locator('input, textarea')
  const values = await fields.evaluateAll((all) => all.map(({ value }) => String(value))).catch(() => [])
  return values.flatMap((value, index) => (value.includes(text) ? fields.nth(index) : []))
}

function masked(zip: Uint8Array, mask: SecretMask): Uint8Array {
  const files = Object.entries(unzipSync(zip)).map(([name, bytes]) => [
    name,
    isUtf8(bytes) ? Buffer.from(mask(Buffer.from(bytes).toString())) : bytes,
  ])
  return zipSync(Object.fromEntries(files), { level: 1 })
}
