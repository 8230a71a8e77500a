import { failureName, fileOf, type TreeCondition } from './tree-condition.js'

/** The counts of the step at which a test first failed. */
export interface RepairCounts {
  testsFailed: number
  testsRepaired: number
}

/** Follows each test of an attempt from its first failure to its first repair. */
export class Repairs {
  readonly #seen = new Set<string>()
  readonly #open = new Map<string, RepairCounts>()

  /** Goes back to a tree. Failures that are left behind with other work were not repaired. */
  startFrom(base: TreeCondition): void {
    if (base.hasRun) this.retire(this.#absentFrom(base))
  }

  /** Nor were tests that are no longer required. */
  retire(names: string[]): void {
    for (const name of names) this.#open.delete(name)
  }

  grade(condition: TreeCondition, counts: RepairCounts): void {
    if (condition.hasRun) for (const name of this.#absentFrom(condition)) this.#repair(name)
    for (const name of condition.tests.map(failureName)) {
      if (this.#seen.has(name)) continue
      this.#seen.add(name)
      // A file that did not load stands for its tests until they have all passed.
      if (this.#open.has(fileOf(name))) continue
      this.#open.set(name, counts)
      counts.testsFailed++
    }
  }

  #repair(name: string): void {
    const counts = this.#open.get(name)
    if (counts) counts.testsRepaired++
    this.#open.delete(name)
  }

  #absentFrom({ names }: TreeCondition): string[] {
    if (this.#open.size === 0) return []
    const files = new Set([...names].map(fileOf))
    return [...this.#open.keys()].filter((name) => !names.has(name) && !names.has(fileOf(name)) && !files.has(name))
  }
}
