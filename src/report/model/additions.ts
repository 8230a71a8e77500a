import { describeDependency } from '../../engine/index.js'
import { oneLine, someOf } from '../../support/index.js'
import type { StepSummary } from './step-summary.js'

const mostFiles = 4
const mostDependencies = 10

/** A line for each step whose work brings new files to a branch, and one for each that changes dependencies. */
export function additionLines(steps: StepSummary[]): string[] {
  const delivering = steps.filter(
    ({ status, commit, pendingCommit }) => status === 'waiting' || commit || pendingCommit,
  )
  const lines = (label: string, most: number, itemsOf: (step: StepSummary) => string[]) =>
    delivering.flatMap((step) => {
      const items = itemsOf(step)
      return items.length > 0 ? `${label} in step ${oneLine(step.id)}: ${someOf(items, most)}` : []
    })
  return [...lines('Dependencies', mostDependencies, dependencyTexts), ...lines('New files', mostFiles, newFiles)]
}

/** A workspace may list one package in several manifests. */
export function dependencyTexts({ change }: StepSummary): string[] {
  return [...new Set(change?.dependencies.map(describeDependency))]
}

/** Those nearest the top come first, since that is where scratch files are left. */
export function newFiles({ change }: StepSummary): string[] {
  const depthOf = (path: string) => path.split('/').length
  const added = change?.files.flatMap(({ path, status }) => (status === 'added' ? path : [])) ?? []
  return added.sort((a, b) => depthOf(a) - depthOf(b))
}
