import type { ProjectFiles } from '../runner.js'

/** How to install, build and check one folder. */
export interface FolderCommands {
  setup?: string
  build?: string
  always: string[]
}

export interface DetectionHints {
  /** The names of the runners that the folder's suite uses. */
  runners: string[]
  /** The lines of the project's CI workflows and Makefile. */
  ci: string[]
  isInstalled(program: string): boolean
}

export interface CommandDetector {
  /** Files that mark a folder as a project of this kind. */
  manifests: string[]
  /** Whether a folder inside another project of this kind needs commands of its own. */
  standsAlone(folder: ProjectFiles): boolean
  commands(folder: ProjectFiles, around: DetectionHints): Promise<FolderCommands>
}
