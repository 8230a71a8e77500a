import type { ReportModel } from '../report-model.js'
import { listChanges } from './sources.js'

/** One change of this run, or nothing for any other key. */
export async function readChange(model: ReportModel, key: string): Promise<object | undefined> {
  return listChanges(model).get(key)
}

export async function readSavedChanges(model: ReportModel): Promise<Map<string, object>> {
  return listChanges(model)
}
