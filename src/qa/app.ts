import type { BrowserContext } from 'playwright-core'

export type SavedLogin = Awaited<ReturnType<BrowserContext['storageState']>>

/** A running app, and all that QA may know of it. */
export interface QaApp {
  /** Where to enter it. */
  url: string
  /** Origins that may be reached besides its own. */
  origins: string[]
  user?: string
  password?: string
  /** Other passwords, which are only ever masked. */
  secrets?: string[]
  /** Cookies and storage. A login by `user` and `password` leaves them here, for the next visit. */
  saved?: SavedLogin
  /** Puts its data back as it was. */
  reset?: () => Promise<void>
  /** Set by a reset, and cleared by a visit. */
  isFresh?: boolean
}

/** Resets an app that can be reset, unless nothing has visited it since the last time. */
export async function resetIfUsed(app: QaApp): Promise<void> {
  if (app.isFresh) return
  await app.reset?.()
  app.isFresh = true
}

export function originsOf(app: QaApp): string[] {
  return [new URL(app.url).origin, ...app.origins]
}

export function isInside(app: QaApp, url: string): boolean {
  return URL.canParse(url) && originsOf(app).includes(new URL(url.replace(/^ws/, 'http')).origin)
}

/** An address as a replay keeps it: relative to the entry, so that it holds wherever the app is served. */
export function pathOf(app: QaApp, url: string): string {
  const [entry, address] = [new URL(app.url), new URL(url)]
  if (address.href === entry.href) return ''
  if (address.origin !== entry.origin) return address.href
  if (address.hash && address.pathname === entry.pathname && address.search === entry.search) return address.hash
  const folder = entry.pathname.replace(/[^/]*$/, '')
  const path = address.pathname.startsWith(folder) ? `./${address.pathname.slice(folder.length)}` : address.pathname
  return path + address.search + address.hash
}

export function urlOf(app: QaApp, path: string): string {
  return path === '' ? app.url : new URL(path, app.url).href
}

/** A path as people write it. */
export function shownPath(path: string): string {
  return path === '' ? 'the first page' : path.replace(/^\.\//, '/')
}
