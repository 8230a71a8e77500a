import { dirname, join } from 'node:path'
import { isFile, isWithin, listFolder } from '../../support/index.js'
import { searchPath } from '../programs.js'
import { globInHome, homeFolder } from './home-paths.js'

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
const versionsOfTools = [
  '.nvm/versions/node/*',
  '.local/share/fnm/node-versions/*/installation',
  '.asdf/installs/*/*',
  '.local/share/mise/installs/*/*',
]
// Only these, since a folder on PATH may be an agent's, which needs its own login.
const settingsOfInstallation = ['etc/npmrc', '.condarc', 'condarc', 'pip.conf', 'conf/settings.xml']

/** The files of settings in the toolchains of the home folder. Any of them may hold a login. */
export function findToolSettings(): string[] {
  const home = homeFolder()
  const onPath = searchPath()
    .map(dirname)
    .filter((folder) => isWithin(folder, home) && folder !== home)
  const installations = [...onPath, ...globInHome(versionsOfTools)]
  const within = (folder: string, depth: number): string[] =>
    listFolder(folder).flatMap((name) => [
      ...(settingsFile.test(name) ? [join(folder, name)] : []),
      ...(depth > 0 && settingsFolder.test(name) ? within(join(folder, name), depth - 1) : []),
    ])
  const paths = [
    ...globInHome(toolFolders).flatMap((folder) => within(folder, 2)),
    ...installations.flatMap((folder) => settingsOfInstallation.map((name) => join(folder, name))),
  ]
  return [...new Set(paths)].filter(isFile)
}
