import { basename, dirname, join } from 'node:path'
import { isWithin, namesIn } from '../support/paths.js'
import { homeFolder, placesInHome } from './home-paths.js'
import { searchPath } from './tools.js'

/** Version managers, toolchains and package managers, by the name of their folder in any of the usual places. */
const toolNames = [
  ...['nvm', 'fnm', 'volta', 'nodenv', 'npm-global', 'node-gyp', 'yarn', 'pnpm', 'bun', 'deno', 'corepack'],
  ...['pyenv', 'pip', 'pipx', 'uv', 'pypoetry', 'pdm', 'hatch', 'rye', 'virtualenv', 'virtualenvs', 'conda', 'mamba'],
  ...['rustup', 'cargo', 'go', 'goenv', 'gvm', 'm2', 'gradle', 'sdkman', 'jenv', 'jdks', 'ivy2', 'sbt', 'coursier'],
  ...['rbenv', 'rvm', 'gem', 'bundle', 'composer', 'dotnet', 'nuget', 'mix', 'hex', 'ghcup', 'cabal', 'stack', 'opam'],
  ...['asdf', 'mise', 'proto', 'pixi', 'nix', 'julia', 'pub-cache', 'swiftpm', 'git', 'fonts', 'fontconfig'],
]

export const toolFolders = toolNames.flatMap((name) => [
  `.${name}`,
  `.config/${name}`,
  `.local/share/${name}`,
  `.local/state/${name}`,
])

const settingsFile =
  /(rc|^config|\.(toml|xml|ya?ml|ini|conf|cfg|properties|gradle|kts|sbt|env)|(auth|config|credentials)\.json)(~|\.(bak|old|orig))?$|credentials/
const settingsFolder = /^(etc|conf|config|plugins|\w+\.d|\d[\d.]*)$/

/** The files of settings in the toolchains of the home folder. Any of them may hold a login. */
export function settingsOfTools(): string[] {
  const home = homeFolder()
  const installed = searchPath()
    .map(dirname)
    .filter((folder) => isWithin(folder, home) && folder !== home)
  const versions = placesInHome([
    '.nvm/versions/node/*',
    '.local/share/fnm/node-versions/*/installation',
    '.*/installs/*/*',
  ])
  const within = (folder: string, depth: number): string[] =>
    namesIn(folder).flatMap((name) => {
      if (depth > 0 && settingsFolder.test(name)) return [join(folder, name), ...within(join(folder, name), depth - 1)]
      return join(folder, name)
    })
  return [...new Set([...placesInHome(toolFolders), ...installed, ...versions])]
    .flatMap((folder) => within(folder, 2))
    .filter((path) => settingsFile.test(basename(path)))
}
