import { SetupFailed } from '../../environment/index.js'
import { compareInputs, type InputComparison, type TreeToCompare } from '../../inputs/index.js'
import type { TreeId } from '../../store/index.js'
import { hashOf } from '../../support/index.js'
import { prepareTree, type TestEnvironment } from '../../test-environment/index.js'
import type { OwnedInput } from './select-inputs.js'

export type ComparedInput = OwnedInput & InputComparison

const notInstalled = "(did not run: the plan's setup fails before this step)"

/** Runs inputs before and after a step's work. Both trees are installed, built and served, and neither has a sealed file. */
export async function compareTrees(
  environment: TestEnvironment,
  inputs: OwnedInput[],
  { base, tree, limitMs }: { base: TreeId; tree: TreeId; limitMs: number },
): Promise<ComparedInput[]> {
  if (inputs.length === 0) return []
  const { runtime, settings } = environment
  const commands = inputs.map(({ command }) => command)
  // The commands decide whether a tree gets a git repository.
  const withInputs = { ...environment, commands: [...environment.commands, ...commands] }
  const toCompare = (id: TreeId): TreeToCompare => ({
    key: hashOf([runtime.store.folder, settings, id]),
    prepare: async () => prepareTree(withInputs, await runtime.store.files(id), { limitMs }),
  })
  const results = await compareInputs(commands, toCompare(base), toCompare(tree)).catch(async (error) => {
    if (!(error instanceof SetupFailed) || error.failure.isOutage) throw error
    // The first step of a new project brings what `setup` needs. If the work is at fault, this throws again.
    return (await compareInputs(commands, toCompare(tree), toCompare(tree))).map(withoutBefore)
  })
  return inputs.flatMap((input, index) => (results[index] ? { ...input, ...results[index] } : []))
}

function withoutBefore(result: InputComparison): InputComparison {
  return { ...result, before: notInstalled, isChanged: true, failed: result.failed ? 'both' : 'before' }
}
