// What the reader has viewed, and the layout that they chose. The server keeps these for a live page, and the browser for a saved one.

export const isServed = document.querySelector('script[id^="change-data-"]') === null
export const splitMark = 'side-by-side'

let marks = new Set<string>()
/** Marks that the server has not confirmed, with the state that it is to get. */
const unsaved = new Map<string, boolean>()
let saving = Promise.resolve()

const storageKey = (id: string) =>
  `tieoff:${id === splitMark ? '' : document.querySelector<HTMLElement>('.change')?.dataset.run}:${id}`

export function hasMark(id: string): boolean {
  if (unsaved.has(id) || isServed) return unsaved.get(id) ?? marks.has(id)
  try {
    return localStorage.getItem(storageKey(id)) !== null
  } catch {
    return false
  }
}

export function setMark(id: string, isSet: boolean): void {
  unsaved.set(id, isSet)
  if (isServed) return void syncMarks()
  try {
    if (isSet) localStorage.setItem(storageKey(id), '')
    else localStorage.removeItem(storageKey(id))
  } catch {
    // Without storage, a mark lasts as long as the page.
  }
}

/** Sends what is unsaved, and takes in other tabs' marks. If the server is away, the next call tries again. */
export function syncMarks(): Promise<void> {
  if (isServed) saving = saving.then(exchangeMarks).catch(() => {})
  return saving
}

async function exchangeMarks(): Promise<void> {
  const sent = [...unsaved]
  const request = { method: 'PUT', headers: { 'content-type': 'application/json' }, keepalive: true }
  for (const [id, isSet] of sent)
    if (!(await fetch(`notes/viewed/${id}`, { ...request, body: String(isSet) })).ok) return
  marks = new Set(Object.keys((await (await fetch('notes')).json()).viewed))
  for (const [id, isSet] of sent) if (unsaved.get(id) === isSet) unsaved.delete(id)
}
