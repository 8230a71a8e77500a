import { closeSync, openSync } from 'node:fs'
import { relative } from 'node:path'

/** How bubblewrap fails where a container masks parts of /proc. */
export const procFailure = /mount proc/i

export const sharedProcLimit =
  'The container masks /proc, so commands see the arguments of its other processes, and tools that look a process up by its id, such as `ps`, find the wrong one. Docker’s `--security-opt systempaths=unconfined` or Podman’s `--security-opt unmask=/proc/*` ends that.'

/** Calls `attempt` with each way in which /proc leads to what tieoff's own process can read. */
export async function withPathsThroughProc<T>(attempt: (paths: string[]) => Promise<T>): Promise<T> {
  const file = process.execPath
  const descriptor = openSync(file, 'r')
  const ways = ['environ', `root${file}`, `cwd/${relative('.', file)}`, `fd/${descriptor}`]
  try {
    return await attempt(ways.map((way) => `/proc/${process.pid}/${way}`))
  } finally {
    closeSync(descriptor)
  }
}
