import { arch, homedir, hostname, release, type, userInfo } from 'node:os'
import { runProcess, type Seal } from '../../../../sandbox/index.js'
import { oneLine, readOrEmpty, realPath, tryOrUndefined } from '../../../../support/index.js'

/** The versions that a bug report needs. */
export async function describeMachine({ sandbox }: Seal) {
  const distribution = /^PRETTY_NAME="?([^"\n]*)/m.exec(readOrEmpty('/etc/os-release').toString())?.[1]
  const isMac = process.platform === 'darwin'
  const system = isMac ? `macOS ${await ask('sw_vers', '-productVersion')}` : distribution
  return {
    os: [system, `${type()} ${release()}`].filter(Boolean).join(', '),
    architecture: arch(),
    node: process.versions.node,
    git: (await ask('git', '--version'))?.replace('git version ', '') ?? null,
    sandbox: sandbox.name,
    sandboxVersion: (isMac ? undefined : await ask('bwrap', '--version')) ?? null,
  }
}

async function ask(...argv: string[]): Promise<string | undefined> {
  const exit = await runProcess({ argv, cwd: '/', env: { PATH: process.env.PATH ?? '' }, timeoutMs: 30_000 })
  return exit.code === 0 ? oneLine(exit.stdout) : undefined
}

/** A message without the paths and names that tell whose machine this is. `top` is the self-test's folder. */
export function anonymize(text: string, top: string): string {
  const homes = [realPath(homedir()), homedir()].filter((path) => path.length > 1)
  const withoutPaths = homes.reduce((rest, home) => rest.replaceAll(home, '~'), text.replaceAll(top, '<self-test>'))
  const user = tryOrUndefined(() => userInfo().username)
  const names = new Map([hostname(), hostname().split('.')[0]].map((name) => [name, '<host>']))
  if (user !== 'root') names.set(user, '<user>')
  return withoutPaths.replace(/\w([\w.-]*\w)?/g, (word) => names.get(word) ?? word)
}
