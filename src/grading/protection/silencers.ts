import { isExpectedData, replaceSuppressions } from '../../runners/index.js'
import { changedPaths, type Files, isLink, modeOf, overlayFiles, type Store } from '../../store/index.js'

/** `files` with each comment that silences a linter replaced, unless `frozen` has it too. */
export async function withoutNewSilencers(
  store: Store,
  { files, frozen }: { files: Files; frozen: Files },
  replace: (silencer: string) => string,
): Promise<Files> {
  // One character a byte, so that what is not replaced stays as it is in any encoding.
  const textIn = async (tree: Files, path: string) => {
    const entry = tree.get(path)
    const text = entry && !isLink(entry) ? (await store.read(entry)).toString('latin1') : ''
    return text.includes('\0') ? '' : text
  }
  const paths = changedPaths(frozen, files).filter(
    (path) => !/\.(json|txt|snap|csv|lock)$/.test(path) && !isExpectedData(path),
  )
  const texts = await Promise.all(
    paths.map(async (path) => ({ path, old: await textIn(frozen, path), now: await textIn(files, path) })),
  )
  const take = (from: string[], silencer: string) =>
    from.includes(silencer) && from.splice(from.indexOf(silencer), 1).length > 0
  // Code may move to another file with its comments.
  const spare = texts.flatMap(({ old, now }) => {
    const staying = silencersIn(now).map(({ withCode }) => withCode)
    return silencersIn(old).flatMap(({ withCode }) => (take(staying, withCode) ? [] : withCode))
  })
  const cleaned = new Map<string, string>()
  for (const { path, old, now } of texts) {
    const own = silencersIn(old).map(({ silencer }) => silencer)
    const text = replaceSuppressions(now, (each, withCode) =>
      take(own, each) || take(spare, withCode) ? each : replace(each),
    )
    if (text !== now) cleaned.set(path, await store.add(Buffer.from(text, 'latin1'), modeOf(files.get(path) ?? '')))
  }
  return overlayFiles(files, cleaned)
}

function silencersIn(text: string): { silencer: string; withCode: string }[] {
  const found: ReturnType<typeof silencersIn> = []
  replaceSuppressions(text, (silencer, withCode) => {
    found.push({ silencer, withCode })
    return silencer
  })
  return found
}
