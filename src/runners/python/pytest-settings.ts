import { iniValue, mixedIni } from '../files/ini.js'
import { isTable, mixedToml, parseToml, valueAt } from '../files/toml.js'
import type { ProjectFiles } from '../runner.js'

export const settingsFiles = ['pytest.ini', '.pytest.ini', 'pytest.toml', '.pytest.toml']

const pluginTables = [
  ['project', 'entry-points', 'pytest11'],
  ['tool', 'poetry', 'plugins', 'pytest11'],
]

export const mixedFiles = [
  mixedToml('**/pyproject.toml', () => [['tool', 'pytest'], ...pluginTables]),
  mixedIni('**/setup.cfg', ({ name, text }) => /^(tool:)?pytest$/.test(name) || /^pytest11\s*[=:]/m.test(text)),
  mixedIni('**/tox.ini', ({ name }) => name === 'pytest'),
]

/** Whether the folder has settings for pytest, or a conftest.py. */
export async function isConfigured(project: ProjectFiles): Promise<boolean> {
  if (project.files.some((file) => settingsFiles.includes(file) || /(^|\/)conftest\.py$/.test(file))) return true
  if (valueAt(parseToml(await project.read('pyproject.toml')), ['tool', 'pytest'])) return true
  return /^\[(tool:)?pytest\]/m.test(`${await project.read('setup.cfg')}\n${await project.read('tox.ini')}`)
}

/** The words of one setting, from all of these files. */
export async function settingWords(project: ProjectFiles, files: string[], key: string): Promise<string[]> {
  const values: unknown[] = []
  for (const file of files) {
    const text = await project.read(file)
    const toml = file.endsWith('.toml') ? parseToml(text) : undefined
    const tables = [['pytest'], ['tool', 'pytest'], ['tool', 'pytest', 'ini_options']]
    values.push(...tables.map((table) => valueAt(toml, [...table, key])))
    if (!toml) values.push(iniValue(text, 'pytest', key), iniValue(text, 'tool:pytest', key))
  }
  const words = values.flat().flatMap((value) => (typeof value === 'string' ? value.split(/\s+/) : []))
  return words.map((word) => word.replace(/^["']|["']$/g, '')).filter(Boolean)
}

/** The modules that the project's own package offers to pytest as plugins. */
export async function ownPlugins(read: ProjectFiles['read']): Promise<string[]> {
  const toml = parseToml(await read('pyproject.toml'))
  const tables = pluginTables.map((path) => valueAt(toml, path)).filter(isTable)
  const entries = iniValue(await read('setup.cfg'), 'options.entry_points', 'pytest11') ?? ''
  const targets = [...tables.flatMap(Object.values), ...entries.split('\n').map((line) => line.split('=')[1] ?? '')]
  return targets.map((target) => String(target).replace(/:.*/, '').trim()).filter(Boolean)
}
