import { existsSync } from 'node:fs'
import type { Plan, PlanProblem } from '../plan/index.js'
import { allowedPaths, describeSocketRisk, findAllowedSockets, findMissingEngine } from '../sandbox/index.js'

/** What the sockets in `allow` give away, and what a plan that means to use a container engine still lacks. */
export function findSocketWarnings({ chain }: Plan): PlanProblem[] {
  const { allow, network } = chain.settings
  const sockets = findAllowedSockets(allow)
  const absent = allowedPaths(allow).filter((path) => /\.sock(et)?$/.test(path) && !existsSync(path))
  const engine = allow.includes('docker') && findMissingEngine(allow)
  const messages = [
    sockets.length > 0 && `"allow" names a socket, so the seal is only tamper-evident. ${describeSocketRisk(sockets)}`,
    !network &&
      sockets.some((path) => /docker|podman/.test(path)) &&
      'Checks have a loopback of their own, so they cannot reach a container’s ports. For Testcontainers, set "network: true".',
    ...absent.map((path) => `"allow" names ${path}, which is not there. Start its program before the run.`),
    engine &&
      `"docker" in "allow" shows only ~/.docker and its logins. If tests need the engine, add ${engine} to "allow" and set "network: true". That gives the agent all your files and the sealed checks.`,
  ]
  return messages.flatMap((message) => (message ? [{ severity: 'warning' as const, line: 1, message }] : []))
}
