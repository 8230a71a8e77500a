import { type Files, overlayFiles } from '../../store/index.js'
import {
  listSuiteFiles,
  type PreparedTree,
  requiredSuites,
  runTestsOn,
  type SuiteResults,
} from '../../test-environment/index.js'
import type { Grading } from '../context.js'
import { findFlaky, type RerunnableFailure } from '../failures/flaky.js'
import { prepareLayers, type TreeLayers } from '../trees/grading-trees.js'
import { detectSuitesOfTree } from '../trees/redetect-suites.js'

/** A snapshot with one version of the project's own tests, and no sealed check but those that the branch has. */
export interface SuiteVersion {
  grading: Grading
  prepared: PreparedTree
  layers: TreeLayers
}

export interface VersionTrees {
  snapshot: Files
  /** The tree that the tests are taken from. */
  version: Files
  /** The sealed files that the branch has. */
  onBranch: Files
}

/** Tests run as that version's own settings say, since a step may have brought the project its first ones. */
export async function prepareSuiteVersion(given: Grading, trees: VersionTrees): Promise<SuiteVersion> {
  const { snapshot, version, onBranch } = trees
  const grading = await detectSuitesOfTree(given, overlayFiles(await given.surface.freeze(snapshot, version), onBranch))
  const layers = { snapshot, frozen: version, extraSealed: Object.fromEntries(onBranch) }
  return { grading, layers, prepared: await prepareLayers(grading, layers) }
}

/** The tests among `failures` that fail on the last accepted tree too, now and then, as `version` has them. */
export async function findFlakyTests(suite: SuiteVersion, failures: RerunnableFailure[], version: Files) {
  const { grading, prepared, layers } = suite
  const baseLayers = { ...layers, snapshot: await grading.runtime.store.files(grading.base), frozen: version }
  return (await findFlaky(grading, prepared, failures, baseLayers)).map(({ test }) => test)
}

export function runWholeSuite({ grading, prepared }: SuiteVersion): Promise<SuiteResults> {
  return runTestsOn(prepared, { whole: requiredSuites(grading), known: listSuiteFiles(grading, prepared.files) })
}
