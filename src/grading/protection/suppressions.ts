import { hasTestName, isExpectedData, replaceSuppressions } from '../../runners/index.js'
import { changedPaths, type Files, isLink, modeOf, overlayFiles, type Store } from '../../store/index.js'
import { splitIntoUnits } from '../../support/index.js'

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
    const isOfNewTest = newTestMatcher(path, old, now)
    const text = replaceSuppressions(now, (each, withCode, at) =>
      (wrongTypeOnPurpose.test(each) && isOfNewTest(at)) || take(own, each) || take(spare, withCode)
        ? each
        : replace(each),
    )
    if (text !== now) cleaned.set(path, await store.add(Buffer.from(text, 'latin1'), modeOf(files.get(path) ?? '')))
  }
  return overlayFiles(files, cleaned)
}

/** A test of how wrong input is refused has to get that input past the type checker. */
const wrongTypeOnPurpose = /@ts-expect-error|(type|pyright): ?ignore\[/

/** Whether a position lies in a test, or a file of tests, that `old` does not have. */
function newTestMatcher(path: string, old: string, now: string): (at: number) => boolean {
  const testsIn = (text: string) => splitIntoUnits(path, text)?.filter(({ isTest }) => isTest) ?? []
  return (at) => {
    if (old === '' && hasTestName(path)) return true
    const test = testsIn(now).find(({ start, end }) => start <= at && at < `${now}\n`.indexOf('\n', end))
    const isInTests = hasTestName(path) || /(^|\/)(tests?|__tests__)\//.test(path)
    return (
      isInTests && test !== undefined && !testsIn(old).some(({ name, key }) => name === test.name || key === test.key)
    )
  }
}

function findSuppressions(text: string): { suppression: string; withCode: string }[] {
  const found: ReturnType<typeof findSuppressions> = []
  replaceSuppressions(text, (suppression, withCode) => {
    found.push({ suppression, withCode })
    return suppression
  })
  return found
}
