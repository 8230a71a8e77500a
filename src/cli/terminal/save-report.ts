import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { InputError, messageOf } from '../../support/index.js'

export function saveReport(path: string, content: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, content)
  } catch (error) {
    throw new InputError(`Cannot write the report to ${path}: ${messageOf(error)}`)
  }
}
