import type { ProjectFiles } from '../../../runners/index.js'

/** One way to build an environment. */
export interface SetupRecipe {
  /** How it was made, for a person. */
  about: string
  setup?: string
  build?: string
  /** Turns the versions that `setup` resolved into a setup that names them, and reads nothing of the tree. */
  pin?(versions: string[]): string | undefined
}

/** The two ends of the history that an environment is for. */
export interface HistoryEnds {
  newest: { project: ProjectFiles; date: string }
  oldest: { project: ProjectFiles; date: string }
  command: string
}

/** How to install the dependencies of one language. */
export interface Ecosystem {
  /** The likeliest first. */
  recipes(ends: HistoryEnds): Promise<SetupRecipe[]>
  /** A shell command that prints the toolchain's version on one line, then a line for each installed package. */
  versions: string
  /** What to append to the runner's default command. */
  readSuiteFlags?(project: ProjectFiles): Promise<string>
}
