import { isExpectedData, replaceSuppressions } from '../../runners/index.js'
import { changedPaths, type Files, isLink, modeOf, overlayFiles, type Store } from '../../store/index.js'

/** `files` with each comment that silences a linter replaced, unless `frozen` has it too. */
export async function withoutNewSuppressions(
  store: Store,
  { files, frozen }: { files: Files; frozen: Files },
  replace: (suppression: string) => string,
): Promise<Files> {
  // One character a byte, so that what is not replaced stays as it is in any encoding.
  const readText = async (tree: Files, path: string) => {
    const entry = tree.get(path)
    const text = entry && !isLink(entry) ? (await store.read(entry)).toString('latin1') : ''
    return text.includes('\0') ? '' : text
  }
  const paths = changedPaths(frozen, files).filter(
    (path) => !/\.(json|txt|snap|csv|lock)$/.test(path) && !isExpectedData(path),
  )
  const texts = await Promise.all(
    paths.map(async (path) => ({ path, old: await readText(frozen, path), now: await readText(files, path) })),
  )
  const take = (from: string[], suppression: string) =>
    from.includes(suppression) && from.splice(from.indexOf(suppression), 1).length > 0
  // Code may move to another file with its comments.
  const spare = texts.flatMap(({ old, now }) => {
    const staying = findSuppressions(now).map(({ withCode }) => withCode)
    return findSuppressions(old).flatMap(({ withCode }) => (take(staying, withCode) ? [] : withCode))
  })
  const cleaned = new Map<string, string>()
  for (const { path, old, now } of texts) {
    const own = findSuppressions(old).map(({ suppression }) => suppression)
    const text = replaceSuppressions(now, (each, withCode) =>
      take(own, each) || take(spare, withCode) ? each : replace(each),
    )
    if (text !== now) cleaned.set(path, await store.add(Buffer.from(text, 'latin1'), modeOf(files.get(path) ?? '')))
  }
  return overlayFiles(files, cleaned)
}

function findSuppressions(text: string): { suppression: string; withCode: string }[] {
  const found: ReturnType<typeof findSuppressions> = []
  replaceSuppressions(text, (suppression, withCode) => {
    found.push({ suppression, withCode })
    return suppression
  })
  return found
}
