import { existsSync } from 'node:fs'
import { basename, join, posix } from 'node:path'
import { listFolder, readOrEmpty } from '../../support/index.js'

const manifest = /(^|\/)(pyproject\.toml|setup\.py|setup\.cfg)$/
const notSource = /^(\.|tests?$|testing$|docs?$|examples?$|bench|scripts?$|tools?$|vendor$|third_party$)/

/** The folders that a project's own modules are imported from. They go first, so that no installed copy is tested. */
export function pythonSourceRoots(paths: string[]): string[] {
  const files = new Set(paths)
  const projects = new Set(['.', ...paths.filter((path) => manifest.test(path)).map(posix.dirname)])
  const isPackage = (folder: string) => files.has(posix.join(folder, '__init__.py'))
  const packageParents = paths.filter((path) => path.endsWith('/__init__.py')).map((path) => posix.join(path, '../..'))
  const roots = [...projects]
    .filter((project) => project === '.' || !project.split('/').some((name) => notSource.test(name)))
    .flatMap((project) => {
      const inner = packageParents.filter((folder) => folder !== project && posix.dirname(folder) === project)
      const folders = [posix.join(project, 'src'), ...inner.filter((folder) => !notSource.test(basename(folder)))]
      return [...folders.filter((folder) => !isPackage(folder)), project]
    })
  return [...new Set(roots)]
}

/** A virtualenv at the top of a folder. */
export function findVirtualenv(folder: string): string | undefined {
  const names = new Set(['.venv', 'venv', ...listFolder(folder)])
  return [...names].map((name) => join(folder, name)).find((path) => existsSync(join(path, 'pyvenv.cfg')))
}

export function listSitePackages(virtualenv: string): string[] {
  return listFolder(join(virtualenv, 'lib')).map((version) => join(virtualenv, 'lib', version, 'site-packages'))
}

/** Whether a virtualenv holds a built copy of the project in `folder`, which may have compiled parts that the tree lacks. */
export function holdsBuiltCopy(virtualenv: string, folder: string): boolean {
  const sites = listSitePackages(virtualenv)
  const origins = sites.flatMap((site) => listFolder(site).map((name) => join(site, name, 'direct_url.json')))
  return origins.some((path) => {
    const origin = readOrEmpty(path).toString()
    return origin.includes(`${encodeURI(folder)}"`) && !/"editable":\s*true/.test(origin)
  })
}
