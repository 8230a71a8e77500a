import picomatch from 'picomatch'
import { type Files, filterFiles } from '../../store/index.js'
import { hashOf, memoize } from '../../support/index.js'

const names = [
  '{package.json,package-lock.json,npm-shrinkwrap.json,yarn.lock,pnpm-*.yaml,bun.lock,bun.lockb,.npmrc,.yarnrc*}',
  '{pyproject.toml,setup.py,setup.cfg,Pipfile,Pipfile.lock,poetry.lock,pdm.lock,uv.lock,pylock*.toml}',
  '{*requirements*.{txt,in},constraints*.txt,requirements/*}',
  '{go.mod,go.sum,go.work,Cargo.toml,Cargo.lock,pom.xml,*.gradle,*.gradle.kts}',
  '{Gemfile,Gemfile.lock,*.gemspec,composer.json,composer.lock,*.csproj,packages.lock.json}',
  '{.nvmrc,.node-version,.python-version,.tool-versions,rust-toolchain*}',
]

const isMatch = picomatch(
  names.map((name) => `**/${name}`),
  { dot: true },
)

/** Whether a file says which dependencies to install. */
export const isManifest = memoize((path) => isMatch(path))

export function manifestsKey(files: Files): string {
  return hashOf([...filterFiles(files, (path) => isManifest(path))].sort())
}
