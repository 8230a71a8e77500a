import { readFileSync } from 'node:fs'
import { hostname } from 'node:os'
import type { Connection, TLSConfig } from '@temporalio/client'
import { stateFolder } from '../../store/index.js'
import { CannotRunError, clip, InputError, messageOf, oneLine } from '../../support/index.js'
import type { TemporalServer } from '../config/design.js'
import { loadSdk, version } from './sdk.js'

/** A server's settings, checked and with their defaults. */
export interface ServerSettings {
  address: string
  namespace: string
  /** Takes the workflows. Every worker polls it, so its pollers say who is there. */
  queue: string
  /** Takes the activities, which only a worker of this version may perform. */
  stepQueue: string
  connectionOptions: { address: string; tls: TLSConfig | false; apiKey?: string; metadata: Record<string, string> }
}

/** What a worker says of itself to the server. */
export interface WorkerIdentity {
  version: string
  jobs: number
  /** Its host and process. */
  name: string
  /** Its state folder. */
  state: string
}

let apiKey: string | undefined

export function resolveServer(given: TemporalServer): ServerSettings {
  const { namespace = 'default', queue = 'tieoff', tlsCa, tlsCert, tlsKey } = given
  const [, host, port = '7233'] = /^([\w.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?$/i.exec(given.address) ?? []
  if (!host || !(Number(port) > 0 && Number(port) < 65_536))
    throw new InputError(`--temporal ${given.address} is not an address. Write HOST:PORT, such as localhost:7233.`)
  if (!namespace.trim() || !queue.trim())
    throw new InputError('Give --namespace and --queue a name, or leave them out.')
  if (!tlsCert !== !tlsKey) throw new InputError('Give --tls-cert and --tls-key together.')
  // Agents inherit the environment, and this key would let them run commands on every worker.
  apiKey = process.env.TEMPORAL_API_KEY || apiKey
  delete process.env.TEMPORAL_API_KEY
  const tls = (given.tls || apiKey || tlsCa || tlsCert) && {
    serverRootCACertificate: tlsCa ? readPem(tlsCa) : undefined,
    clientCertPair: tlsCert && tlsKey ? { crt: readPem(tlsCert), key: readPem(tlsKey) } : undefined,
  }
  const address = `${host}:${port}`
  const metadata: Record<string, string> = apiKey ? { 'temporal-namespace': namespace } : {}
  const connectionOptions = { address, tls: tls || (false as const), apiKey, metadata }
  return { address, namespace, queue, stepQueue: `${queue}@${version}`, connectionOptions }
}

function readPem(path: string): Buffer {
  try {
    return readFileSync(path)
  } catch (error) {
    throw new InputError(`Could not read ${path}. Give a PEM file. ${messageOf(error)}`)
  }
}

/** Connects, and makes sure that the server knows the namespace and lets us in. */
export async function connect(server: ServerSettings): Promise<Connection> {
  const options = { ...server.connectionOptions, connectTimeout: 5000 }
  const connection = await loadSdk('client')
    .Connection.connect(options)
    .catch((error) => {
      throw new CannotRunError(
        `No Temporal server answers at ${server.address}. Start one with \`temporal server start-dev\`, or check the address, --tls and TEMPORAL_API_KEY. ${describeCause(error)}`,
      )
    })
  try {
    await listWorkers(server, connection)
    return connection
  } catch (error) {
    await connection.close()
    throw new CannotRunError(
      `The Temporal server at ${server.address} refused. Check --namespace and TEMPORAL_API_KEY. ${describeCause(error)}`,
    )
  }
}

export function describeCause(error: unknown): string {
  return error instanceof Error && error.cause ? describeCause(error.cause) : clip(oneLine(messageOf(error)), 300)
}

export function ownIdentity(jobs: number): string {
  return `tieoff ${version} on ${hostname()}:${process.pid}, jobs ${jobs}, in ${stateFolder()}`
}

/** The server goes on listing a worker for some minutes after it was killed. */
export async function listWorkers(
  { namespace, queue }: ServerSettings,
  connection: Connection,
): Promise<WorkerIdentity[]> {
  const request = { namespace, taskQueue: { name: queue }, taskQueueType: 1 }
  const { pollers } = await connection.workflowService.describeTaskQueue(request)
  return (pollers ?? []).flatMap(({ identity }) => {
    const [, version, name = '', jobs, state = ''] =
      /^tieoff (\S+) on (\S+), jobs (\d+), in (.*)$/s.exec(identity ?? '') ?? []
    return version ? { version, name, jobs: Number(jobs), state } : []
  })
}
