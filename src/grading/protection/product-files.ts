import { isCodeFile } from '../../runners/index.js'
import { changedPaths, type Files } from '../../store/index.js'
import { readStoredText, viewTreeUncached } from '../../test-environment/index.js'
import type { GradingContext } from '../context.js'
import { findImported } from '../imports/importers.js'

const declaresTests =
  /^\s*(async )?def test|^\s*(await )?(test|it|describe)(\.\w+)*\(|['"]node:test['"]|^func Test|#\[test\]|TestCase|@Test/m

/**
 * The changed files that are only named like tests, such as `ab_test.py`: they hold no test, and the product imports them.
 * That is asked of the first of `trees` to have the file, so that an import added later frees no helper of the tests.
 */
export async function findProductNamedLikeTests(
  { runtime: { store }, surface }: GradingContext,
  trees: [Files, Files, Files],
) {
  const [start, , snapshot] = trees
  const firstWith = (path: string) => trees.find((tree) => tree.has(path))
  const changed = changedPaths(start, snapshot).filter(
    (path) => surface.has(path) && !surface.isSetting(path) && isCodeFile(path),
  )
  if (changed.length === 0) return []
  const stemOf = (path: string) => path.replace(/(\/(index|__init__))?\.\w+$/, '')
  const stems = new Set([...start.keys()].filter((path) => surface.has(path)).map(stemOf))
  const candidates: string[] = []
  // A new `helpers.js` would be found before `helpers.ts`.
  for (const path of changed.filter((each) => start.has(each) || !stems.has(stemOf(each))))
    if (!declaresTests.test(await readStoredText(store, firstWith(path)?.get(path) ?? ''))) candidates.push(path)
  const product: string[] = []
  for (const tree of new Set(trees)) {
    let open = candidates.filter((path) => firstWith(path) === tree)
    let importers = [...tree.keys()].filter((path) => isCodeFile(path) && !surface.has(path))
    while (open.length > 0 && importers.length > 0) {
      importers = [...(await findImported(viewTreeUncached(store, tree), importers, open))]
      product.push(...importers)
      open = open.filter((path) => !product.includes(path))
    }
  }
  return product
}
