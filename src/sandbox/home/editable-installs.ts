import { homedir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { listFolder, memoize, readOrEmpty } from '../../support/index.js'
import { searchPath } from '../programs.js'
import { globInHome, globPaths } from './home-paths.js'

const pointers = ['*.pth', '__editable__*_finder.py'].map((name) => `lib/python*/site-packages/${name}`)

/** The modules that Python's editable installs import from. The rest of their projects, such as a `.env`, is not needed. */
export function findEditableInstalls(): string[] {
  return findModules(`${homedir()}\0${process.env.PATH}`)
}

const findModules = memoize(() => {
  const prefixes = [...globInHome(['.local', '.pyenv/versions/*']), ...searchPath().map(dirname)]
  const files = [...new Set(prefixes)].flatMap((prefix) =>
    pointers.flatMap((pointer) => globPaths(join(prefix, pointer))),
  )
  const isModule = (path: string) =>
    !/^(tests?|conftest\.py)$/.test(basename(path)) &&
    [path, ...listFolder(path)].some((name) => /\.(py|so)$/.test(name))
  return files.flatMap((file) => {
    const text = readOrEmpty(file).toString()
    if (file.endsWith('.py'))
      return (/^MAPPING.*/m.exec(text)?.[0].match(/(?<=')\/[^']+/g) ?? []).flatMap((path) => [path, `${path}.py`])
    return (text.match(/^\/.*/gm) ?? [])
      .flatMap((folder) => listFolder(folder).map((name) => join(folder, name)))
      .filter(isModule)
  })
})
