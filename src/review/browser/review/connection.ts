import { loadDrafts } from './drafts.js'
import { refresh, showActivity } from './refresh.js'

/** A browser gives all tabs together six connections to one server, so only this many hold a stream. The others poll. */
const mostStreams = 3

/** Follows the run for as long as the page is open, and finds the server again after a break. */
export async function keepConnected(): Promise<void> {
  for (;;) {
    void loadDrafts()
    if (!document.hidden) await withFreeSlot(listen)
    await refresh().catch(() => {})
    await pause(document.hidden ? 30_000 : 2000)
  }
}

async function withFreeSlot(work: () => Promise<void>): Promise<void> {
  if (!navigator.locks) return work()
  for (let slot = 0; slot < mostStreams; slot++) {
    const hasWorked = await navigator.locks.request(`stream-${slot}`, { ifAvailable: true }, async (lock) => {
      if (lock) await work()
      return lock !== null
    })
    if (hasWorked) return
  }
}

/** Ends when the stream breaks or the tab is hidden. The server's first event is always `changed`. */
function listen(): Promise<void> {
  return new Promise((resolve) => {
    const events = new EventSource('events')
    const end = () => {
      events.close()
      document.removeEventListener('visibilitychange', end)
      resolve()
    }
    events.addEventListener('changed', () => void refresh())
    events.addEventListener('activity', ({ data }) => showActivity(data.startsWith('"') ? JSON.parse(data) : data))
    events.addEventListener('error', end)
    document.addEventListener('visibilitychange', end)
  })
}

/** Ends early when the tab is shown again. */
function pause(ms: number): Promise<void> {
  return new Promise((resolve) => {
    const signal = AbortSignal.timeout(ms)
    signal.addEventListener('abort', () => resolve())
    document.addEventListener('visibilitychange', () => resolve(), { signal })
  })
}
