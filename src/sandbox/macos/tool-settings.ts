import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import type { Command } from '../process.js'

// macOS refuses to start a sandbox inside another.
const withoutOwnSandbox = {
  GEMINI_SANDBOX: 'false',
  PUPPETEER_DANGEROUS_NO_SANDBOX: 'true',
  ELECTRON_DISABLE_SANDBOX: '1',
}

// SwiftPM has a flag for that, and no variable.
const swiftLauncher = (folder: string) => `#!/bin/sh
PATH=\${PATH#*${folder}:}
case $1 in build | test | run | package) verb=$1; shift; set -- "$verb" --disable-sandbox "$@" ;; esac
exec swift "$@"
`

/** The variables that let tools work in the macOS sandbox. `moved` has the command's own HOME and TMPDIR. */
export function prepareToolSettings(
  { cwd, env }: Command,
  moved: { HOME?: string; TMPDIR: string },
  network: boolean,
): Record<string, string> {
  // Java reads neither variable. Its dual-stack sockets reach loopback by an address that `localhost` does not match.
  const java = [
    `-Djava.io.tmpdir=${moved.TMPDIR}`,
    moved.HOME && `-Duser.home="${moved.HOME}"`,
    !network && '-Djava.net.preferIPv4Stack=true',
    env.JAVA_TOOL_OPTIONS,
  ]
  // Claude Code names its Keychain item after this folder, which has moved.
  const claudeFolder = env.CLAUDE_SECURESTORAGE_CONFIG_DIR ?? env.CLAUDE_CONFIG_DIR
  return {
    ...withoutOwnSandbox,
    JAVA_TOOL_OPTIONS: java.filter(Boolean).join(' '),
    // .NET has the same sockets.
    ...(!network && { DOTNET_SYSTEM_NET_DISABLEIPV6: '1' }),
    ...(claudeFolder !== undefined && { CLAUDE_SECURESTORAGE_CONFIG_DIR: claudeFolder }),
    ...(existsSync(join(cwd, 'Package.swift')) && { PATH: writeSwiftLauncher(moved.TMPDIR) + delimiter + env.PATH }),
  }
}

function writeSwiftLauncher(scratch: string): string {
  const folder = join(scratch, 'bin')
  mkdirSync(folder)
  writeFileSync(join(folder, 'swift'), swiftLauncher(folder), { mode: 0o755 })
  return folder
}
