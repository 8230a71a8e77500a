import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { findProgram } from '../../sandbox/index.js'

// The headless shell comes first, as it opens a context at a fraction of the cost.
const programs = [
  'chromium-headless-shell',
  'chrome-headless-shell',
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
  'chrome',
  'microsoft-edge',
]
const applications = ['Google Chrome', 'Chromium', 'Microsoft Edge'].map(
  (name) => `/Applications/${name}.app/Contents/MacOS/${name}`,
)

/** The path of Chromium or a browser built on it: the one named, by path or on PATH, or else the first installed. */
export function findChromium(named = process.env.TIEOFF_BROWSER): string | undefined {
  if (named) return named.includes('/') ? [resolve(named)].find(existsSync) : findProgram(named)
  return programs.map(findProgram).find(Boolean) ?? applications.find(existsSync)
}
