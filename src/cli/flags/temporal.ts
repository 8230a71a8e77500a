import type { Command } from 'commander'
import type { TemporalServer } from '../../bench/index.js'

export type ServerFlags = Omit<TemporalServer, 'address'>

export function withServerFlags(command: Command): Command {
  return command
    .option('--namespace <name>', "Temporal's namespace (default: default)")
    .option('--queue <name>', "Temporal's task queue (default: tieoff)")
    .option('--tls', 'connect to Temporal with TLS; TEMPORAL_API_KEY and the next three imply it')
    .option('--tls-ca <file>', "the authority that signed the server's certificate")
    .option('--tls-cert <file>', "this machine's certificate")
    .option('--tls-key <file>', 'its private key')
}

export function temporalServerOf(address: string, flags: ServerFlags): TemporalServer {
  const { namespace, queue, tls, tlsCa, tlsCert, tlsKey } = flags
  return { address, namespace, queue, tls, tlsCa, tlsCert, tlsKey }
}
