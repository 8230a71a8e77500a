import { isTable, type TomlTable, valueAt } from '../files/toml.js'

export const testGroups = ['test', 'tests', 'testing']

export const mentions = (text: string, name: string) => new RegExp(`(^|[\\s'"])${name}(?![\\w-])`, 'im').test(text)

export function textsAt(table: unknown, path: string[]): string[] {
  const list = valueAt(table, path)
  return Array.isArray(list) ? list.filter((item) => typeof item === 'string') : []
}

export function keysAt(table: unknown, path: string[]): string[] {
  const inner = valueAt(table, path)
  return isTable(inner) ? Object.keys(inner) : []
}

export const extraOf = (project: TomlTable, name: string) =>
  textsAt(project, ['project', 'optional-dependencies', name])

/** The requirements of a dependency group, with those of the groups that it includes. */
export function groupOf(project: TomlTable, name: string, seen: string[] = []): string[] {
  const list = seen.includes(name) ? [] : valueAt(project, ['dependency-groups', name])
  return (Array.isArray(list) ? list : []).flatMap((item) =>
    typeof item === 'string' ? item : groupOf(project, String(valueAt(item, ['include-group'])), [...seen, name]),
  )
}

export function poetryGroupOf(project: TomlTable, name: string): string[] {
  const old = name === 'dev' ? keysAt(project, ['tool', 'poetry', 'dev-dependencies']) : []
  return [...old, ...keysAt(project, ['tool', 'poetry', 'group', name, 'dependencies'])]
}
