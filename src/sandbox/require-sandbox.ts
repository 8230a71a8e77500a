import { CannotRunError } from '../support/index.js'

/** Whether the user lets an agent run where no sandbox works. It holds for one command, and is never stored. */
export interface SandboxChoice {
  noSandbox?: boolean
}

const linuxFix = [
  'Install bubblewrap (`sudo apt install bubblewrap`, or your system’s like), and allow it user namespaces.',
  'On Ubuntu 24.04 and later that takes `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`.',
  'A container must be started with user namespaces allowed.',
].join('\n')

/** How to get a sandbox that works on this system. */
export const sandboxFix =
  process.platform === 'linux' ? linuxFix : 'Run tieoff on Linux with bubblewrap, for example in a virtual machine.'

export function mayRunUnsandboxed({ noSandbox }: SandboxChoice): boolean {
  return noSandbox === true || process.env.TIEOFF_NO_SANDBOX === '1'
}

/** Refuses to go on towards an agent where no sandbox works, unless the user has chosen that. */
export function requireSandbox(seal: { sandbox: { name: string }; reason?: string }, choice: SandboxChoice): void {
  if (seal.sandbox.name !== 'none' || mayRunUnsandboxed(choice)) return
  throw new CannotRunError(
    [
      `No sandbox works here${seal.reason ? ` (${seal.reason})` : ''}, so the agent was not started.`,
      'Without one, the agent and the code that it writes run unattended with all your rights: they can read your credentials and the sealed checks, and change or delete any file of yours.',
      sandboxFix,
      'Then `tieoff doctor` shows the seal as enforced. To accept the risk instead, add --no-sandbox or set TIEOFF_NO_SANDBOX=1.',
    ].join('\n'),
  )
}
