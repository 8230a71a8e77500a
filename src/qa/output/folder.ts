import { accessSync, constants, existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { findingsFile, findingsSchema } from '../../store/index.js'
import { InputError, listFolder, messageOf, readJson, slugOf } from '../../support/index.js'

/**
 * Where a run writes. Each run has a numbered folder of its own in it, so that no earlier replay is ever lost, and
 * `findings.json` at the top is the latest run's.
 */
export class OutFolder {
  readonly root: string
  private run?: string

  constructor(given: string) {
    this.root = resolve(given)
    const index = join(this.root, findingsFile)
    if (existsSync(index) && !readJson(index, findingsSchema)?.title.startsWith('QA of '))
      throw new InputError(`${index} is not from tieoff qa, and would be overwritten. Give another folder with --out.`)
    try {
      mkdirSync(this.root, { recursive: true })
      // Found out now, and not when the findings are ready.
      accessSync(this.root, constants.W_OK)
    } catch (error) {
      throw new InputError(`Cannot write to the folder ${given}: ${messageOf(error)}. Give another with --out.`)
    }
  }

  /** Making the folder is what takes its number, so that runs at the same time get one each. */
  private claimRun(): string {
    const numbers = listFolder(this.root).map((name) => Number(/^run-(\d{1,9})$/.exec(name)?.[1] ?? 0))
    for (let number = Math.max(0, ...numbers) + 1; ; number++) {
      const folder = join(this.root, `run-${number}`)
      if (mkdirSync(folder, { recursive: true }) !== undefined) return folder
    }
  }

  /** Writes one of the run's files, and gives its absolute path. */
  write(name: string, content: string | Uint8Array): string {
    this.run ??= this.claimRun()
    const path = join(this.run, name)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, content)
    return path
  }

  writeJson(name: string, value: unknown): string {
    return this.write(name, `${JSON.stringify(value, null, 2)}\n`)
  }
}

export const entryName = (index: number, title: string) => `${index + 1}-${slugOf(title)}`
