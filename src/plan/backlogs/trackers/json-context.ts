import { type BacklogPassage, passagesOfFields } from '../backlog.js'

const bookkeeping =
  /^(\$schema|project|tasks|userStories|branch_?name|version|(created|updated|generated)(_?at)?|sourceFile)$/i
const defaultDescription = /^Tasks (for \S+ context|live here by default)$/

/** What a file says beside its tasks, such as a description or constraints. */
export function readContext(json: unknown, isContext: (name: string, value: unknown) => boolean): BacklogPassage[] {
  const fieldsOf = (value: unknown) =>
    typeof value === 'object' && !Array.isArray(value) ? Object.entries(value ?? {}) : []
  const fields = fieldsOf(json).flatMap((field) => (/^meta(data)?$/.test(field[0]) ? fieldsOf(field[1]) : [field]))
  const isDefault = (value: unknown) => typeof value === 'string' && defaultDescription.test(value)
  return passagesOfFields(
    fields.filter(([name, value]) => !bookkeeping.test(name) && isContext(name, value) && !isDefault(value)),
  )
}
